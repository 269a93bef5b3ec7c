import { useState } from "react";

interface Props {
  readonly isBusy: boolean;
  readonly onSend: (text: string) => void;
  readonly onStop: () => void;
}

export function Composer({ isBusy, onSend, onStop }: Props) {
  const [text, setText] = useState("");
  const canSend = !isBusy && text.trim() !== "";
  return (
    <form
      className="composer"
      onSubmit={(event) => {
        event.preventDefault();
        if (!canSend) return;
        onSend(text);
        setText("");
      }}
    >
      <input
        aria-label="Message"
        placeholder="Ask about an order"
        autoFocus
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      {isBusy ? (
        <button key="stop" type="button" onClick={onStop}>
          Stop
        </button>
      ) : (
        <button key="send" className="primary" disabled={!canSend}>
          Send
        </button>
      )}
    </form>
  );
}
