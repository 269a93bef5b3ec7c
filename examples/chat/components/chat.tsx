import { useChat } from "@ai-sdk/react";
import { lastAssistantMessageIsCompleteWithApprovalResponses } from "ai";
import type { Message } from "../agent/tools";
import { Composer } from "./composer";
import { Parts } from "./parts";

const OPENERS = ["The kettle from order 1042 leaks.", "What did I pay for order 1057?"];

export function Chat({ id, saved }: { id: string; saved: Message[] }) {
  const chat = useChat<Message>({
    id,
    messages: saved,
    // Picks up a reply that is under way, and has the server go on with it if it had died.
    resume: saved.length > 0,
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });
  const isBusy = chat.status === "submitted" || chat.status === "streaming";
  const send = (text: string) => void chat.sendMessage({ text });
  const stop = () => void fetch(`/api/chat/${id}/stop`, { method: "POST" });

  return (
    <>
      <main>
        <div className="messages" role="log" aria-busy={isBusy}>
          {chat.messages.length === 0 && <Welcome onPick={send} />}
          {chat.messages.map(({ id, role, parts }) => (
            <article key={id} className={role}>
              <Parts parts={parts} onDecide={chat.addToolApprovalResponse} />
            </article>
          ))}
          {isBusy && <span className="spinner" role="status" aria-label="Answering" />}
          {chat.error && (
            <p className="error" role="alert">
              The reply was cut off: {chat.error.message}
              {/* June takes the same message as the same turn, and goes on from where that was. */}
              <button onClick={() => void chat.regenerate()}>Try again</button>
            </p>
          )}
        </div>
      </main>
      <Composer isBusy={isBusy} onSend={send} onStop={stop} />
    </>
  );
}

function Welcome({ onPick }: { onPick: (text: string) => void }) {
  return (
    <section className="welcome">
      <h2>How can we help?</h2>
      <p>Reload the page or kill the server whenever you like. The chat goes on where it was.</p>
      {OPENERS.map((text) => (
        <button key={text} onClick={() => onPick(text)}>
          {text}
        </button>
      ))}
    </section>
  );
}
