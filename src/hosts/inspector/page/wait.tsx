import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { errorInfo } from "../../../core/data/errors.js";
import { isQuestion, type Wait } from "../../../core/data/wait.js";
import type { Fate } from "../protocol.js";
import { Problem, Value } from "./parts.js";
import { signature } from "./signature.js";
import { Verdict } from "./verdict.js";
import { date, literal } from "./words.js";

export type Answer = (wait: Wait, value: unknown) => Promise<void>;

const TITLES = {
  tool: "Tool approval",
  approval: "Approval",
  receive: "Message",
  sleep: "Sleep",
  child: "Child run",
  batch: "Batch",
} as const;

export function WaitCard(props: { wait: Wait; fate?: Fate; answer: Answer }): VNode {
  const { wait, fate, answer } = props;
  const { kind, stepId, toolName, input, request, wakeAt } = wait;
  /** The JSON that is being written: a message, or a tool's corrected input. */
  const [draft, setDraft] = useState(kind === "receive" ? "" : undefined);
  const [reason, setReason] = useState("");
  const [refusal, setRefusal] = useState<{ of: string; message: string }>();
  const [isSent, setSent] = useState(false);
  const card = useRef<HTMLFieldSetElement>(null);
  const openHeight = useRef<number | undefined>(undefined);
  useLayoutEffect(() => {
    if (!fate) openHeight.current = card.current?.getBoundingClientRect().height;
  });

  async function send(what: string, value: () => unknown): Promise<void> {
    setSent(true);
    setRefusal(undefined);
    try {
      await answer(wait, value());
      document.getElementById("details")?.focus();
    } catch (error) {
      setRefusal({ of: what, message: errorInfo(error).message });
      setSent(false);
    }
  }

  const decide = (approved: boolean) => (): void =>
    void send(approved ? "approval" : "denial", () => ({
      approved,
      reason: reason || undefined,
      by: signature(),
      input: approved && draft !== undefined ? parse(draft) : undefined,
    }));

  const toggleDraft = (): void =>
    setDraft(draft === undefined ? literal(JSON.stringify(input, null, 2)) : undefined);

  const actions =
    kind === "receive" ? (
      <button class="primary" onClick={() => void send("message", () => parse(draft ?? ""))}>
        Send
      </button>
    ) : (
      <>
        <input
          aria-label="Reason"
          placeholder="Reason (optional)"
          value={reason}
          onInput={(event) => setReason(event.currentTarget.value)}
        />
        {kind === "tool" && (
          <button onClick={toggleDraft}>{draft === undefined ? "Edit" : "Revert"}</button>
        )}
        <button onClick={decide(false)}>Deny</button>
        <button class="primary" onClick={decide(true)}>
          Approve
        </button>
      </>
    );

  return (
    <fieldset
      ref={card}
      class={fate ? "wait closed" : "wait"}
      style={{ height: fate && openHeight.current && `${openHeight.current}px` }}
      disabled={isSent || fate !== undefined}
      aria-label={`${TITLES[kind]} for ${stepId}`}
    >
      <header>
        <strong>{TITLES[kind]}</strong> <code>{literal(stepId)}</code>
      </header>
      {request !== undefined && <Value value={request} />}
      {toolName !== undefined && draft === undefined && <Value label={toolName} value={input} />}
      {draft !== undefined && (
        <textarea
          aria-label={kind === "tool" ? `Input of ${toolName} as JSON` : "Message as JSON"}
          placeholder='JSON, such as "yes" or { "count": 2 }'
          rows={Math.min(Math.max(draft.split("\n").length, 3), 16)}
          spellcheck={false}
          value={draft}
          onInput={(event) => setDraft(event.currentTarget.value)}
        />
      )}
      {wakeAt !== undefined && !fate && (
        <p class="quiet">
          {isQuestion(wait) ? "Times out" : "Due"} on {date(wakeAt)}.
        </p>
      )}
      {fate && <Verdict wait={wait} fate={fate} refused={refusal?.of} />}
      {!fate && isQuestion(wait) && <div class="actions">{actions}</div>}
      {!fate && <Problem message={refusal?.message} />}
    </fieldset>
  );
}

function parse(draft: string): unknown {
  try {
    return JSON.parse(draft);
  } catch (error) {
    const problem = `That is not JSON, in which text needs "quotes": ${errorInfo(error).message}`;
    throw new Error(problem, { cause: error });
  }
}
