import { toJson } from "../../adapters/ai/data.js";
import type { RunEvent } from "../../core/data/events.js";
import type { StepPart } from "../../core/data/step-part.js";
import { isApproval, type Wait } from "../../core/data/wait.js";
import type { Draft } from "./edits.js";
import { denied, hasOutcome, inState, INTERRUPTED, isInterrupted, isTool } from "./message.js";
import type { ToolPart } from "./message.js";
import type { StepPlace } from "./step-writer.js";

type CallEvent = Exclude<Extract<StepPart, { toolCallId: string }>, { type: "tool-steps" }>;

/** What had become of a turn's approvals when it was taken up again. */
export interface Approvals {
  /** The tokens of the requests that are open, or whose timeout will fail the reply again. */
  readonly unanswered: ReadonlySet<string>;
  /** The ids of the calls that have used their approval, and have no outcome. */
  readonly interrupted: readonly string[];
}

/** A tool's error may quote a secret, as a sub-agent's provider does. */
const TOOL_FAILED = "The tool failed.";

/** Writes a reply's tool calls. An approval inside a tool is shown as one of that call, one at a time. */
export class ToolWriter {
  readonly #draft: Draft;
  readonly #replyId: string;
  /** By token, in the order in which they were asked. */
  readonly #asked = new Map<string, { toolCallId: string; descriptor?: unknown }>();
  /** The indexes of the calls that may have had an effect before they were asked about again. */
  readonly #interrupted = new Set<number>();

  constructor(draft: Draft, replyId: string) {
    this.#draft = draft;
    this.#replyId = replyId;
  }

  /** Takes news of a call in the round between these indexes. Some models reuse ids in each round. */
  onPart(news: CallEvent, from: number, to: number): void {
    const at = this.#indexOf(news.toolCallId, to);
    if (news.type === "tool-call" && at < from) return void this.#draft.add(toPart(news));
    const call = this.#draft.parts[at] as ToolPart | undefined;
    if (call && !hasOutcome(call)) this.#draft.edit(at, updated(call, news));
  }

  onWait({ type, wait }: Extract<RunEvent, { wait: Wait }>, place: StepPlace | undefined): void {
    const toolCallId = wait.stepId === this.#replyId ? wait.toolCallId : place?.toolCallId;
    if (toolCallId === undefined || !isApproval(wait)) return;
    const at = this.#indexOf(toolCallId);
    if (type === "wait.requested") {
      const { request, toolName, input } = wait;
      const ofCall = this.#interrupted.has(at) ? INTERRUPTED : undefined;
      const descriptor = place ? toJson({ step: place.name, request, toolName, input }) : ofCall;
      this.#asked.set(wait.token, { toolCallId, descriptor });
    } else this.#asked.delete(wait.token);
    // Unless it is asked again, the call never runs, and the turn's end shows it as denied.
    if (type === "wait.withdrawn" && place === undefined) return;
    this.#showApproval(at);
  }

  keepApprovals({ unanswered, interrupted }: Approvals): void {
    for (const toolCallId of interrupted) this.#interrupted.add(this.#indexOf(toolCallId));
    for (const [at, part] of this.#draft.parts.entries()) {
      if (!isTool(part) || part.state !== "approval-requested") continue;
      const { toolCallId, approval } = part;
      if (isInterrupted(part)) this.#interrupted.add(at);
      if (unanswered.has(approval.id)) {
        this.#asked.set(approval.id, { toolCallId, descriptor: approval.descriptor });
      } else this.#showApproval(at);
    }
  }

  #showApproval(at: number): void {
    const call = this.#draft.parts[at] as ToolPart | undefined;
    if (call === undefined || hasOutcome(call)) return;
    const [id, asked] = [...this.#asked].find(([, it]) => it.toolCallId === call.toolCallId) ?? [];
    if (id === call.approval?.id) return;
    const approval = { id, descriptor: asked?.descriptor };
    this.#draft.edit(
      at,
      asked ? inState(call, "approval-requested", { approval }) : inState(call, "input-available"),
    );
  }

  #indexOf(toolCallId: string, before = Infinity): number {
    return this.#draft.parts.findLastIndex(
      (part, at) => at < before && isTool(part) && part.toolCallId === toolCallId,
    );
  }
}

function toPart(call: Extract<StepPart, { type: "tool-call" }>): ToolPart {
  const { toolCallId, toolName, input, dynamic, providerExecuted } = call;
  const named = dynamic ? { type: "dynamic-tool", toolName } : { type: `tool-${toolName}` };
  return { ...named, toolCallId, state: "input-available", input, providerExecuted } as ToolPart;
}

function updated(call: ToolPart, news: CallEvent): ToolPart {
  switch (news.type) {
    // An approver may have corrected the input.
    case "tool-call":
      return { ...call, input: news.input };
    case "tool-result":
      return inState(call, "output-available", {
        output: news.output,
        preliminary: news.preliminary,
      });
    case "tool-error":
      return inState(call, "output-error", { errorText: TOOL_FAILED });
    case "tool-denied":
      return denied(call, news.reason);
  }
}
