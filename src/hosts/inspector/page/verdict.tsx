import type { VNode } from "preact";
import { type Decision, isApproval, type Wait } from "../../../core/data/wait.js";
import type { Fate } from "../protocol.js";
import { date, literal } from "./words.js";

interface VerdictProps {
  readonly wait: Wait;
  readonly fate: Fate;
  /** What the reader has sent in vain, such as "denial". */
  readonly refused: string | undefined;
}

/** What has become of a request: who answered it and how, or why nobody can. */
export function Verdict({ wait, fate, refused }: VerdictProps): VNode {
  const { tone, headline, detail } = describe(wait, fate);
  return (
    <p class={`verdict ${refused ? "failed" : tone}`} role={refused ? "alert" : "status"}>
      <strong>
        {refused && `Your ${refused} was not taken. `}
        {literal(headline)}
      </strong>{" "}
      {detail && `${literal(detail)} `}
      {fate.at ? <span class="quiet">{date(fate.at)}</span> : null}
    </p>
  );
}

function describe(
  wait: Wait,
  { status, answer }: Fate,
): { tone: string; headline: string; detail?: string } {
  if (status === "expired") return { tone: "expired", headline: "Expired with no answer." };
  if (status === "withdrawn") return { tone: "aborted", headline: "No longer asked." };
  if (!isApproval(wait) || answer === undefined) {
    return { tone: "done", headline: "Answered.", detail: JSON.stringify(answer) };
  }
  const { approved, by, reason, input } = answer as Decision;
  const details = [
    reason && `“${reason}”`,
    input !== undefined && `Input: ${JSON.stringify(input)}`,
  ];
  return {
    tone: approved ? "done" : "failed",
    headline: `${approved ? "Approved" : "Denied"}${by ? ` by ${by}` : ""}.`,
    detail: details.filter(Boolean).join(" "),
  };
}
