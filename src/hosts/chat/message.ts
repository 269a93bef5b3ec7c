// Messages as a page has them.
import type { FileUIPart, TextUIPart, UIMessage } from "ai";
import type { StepStatus } from "../../core/data/step.js";
import { isPlainObject } from "../../core/data/value.js";

/** A step inside a tool, such as a sub-agent: the `data` of a part of the type `data-step`. */
export interface ChatStep {
  /** The call of the tool that the step is in. */
  readonly toolCallId: string;
  /** Its id within that call. */
  readonly name: string;
  /** As in events: `"model"` for a sub-agent, `"function"`, `"approval"` and so on. */
  readonly kind: string;
  readonly status: StepStatus;
  /** What a model call with `stream` has said so far. */
  readonly text: string;
  /** The tools that a model call with `stream` has called. One that has returned has its `output`. */
  readonly toolCalls: readonly {
    readonly toolCallId: string;
    readonly toolName: string;
    readonly input: unknown;
    readonly output?: unknown;
  }[];
}

export type ReplyStatus = "running" | "waiting" | "done" | "failed" | "stopped";

/** A message of a chat, for `useChat<ChatMessage>`. A reply's metadata says where its turn stands. */
export type ChatMessage = UIMessage<{ status: ReplyStatus }, { step: ChatStep }>;

export type Part = ChatMessage["parts"][number];
export type ToolPart = Extract<Part, { toolCallId: string }>;
export type ProsePart = Extract<Part, { type: "text" | "reasoning" }>;

export interface UserMessage {
  readonly id: string;
  readonly role: "user";
  readonly parts: (TextUIPart | FileUIPart)[];
}

/** What is shown of a turn's reply. */
export interface Reply {
  readonly status: ReplyStatus;
  readonly parts: readonly Part[];
  /** What the page is told of a failure. */
  readonly errorText?: string;
}

export const NO_RESULT = "The turn ended before this call had a result. It may have had an effect.";

/** The descriptor of an approval that is asked again, since its tool had begun and left no result. */
export const INTERRUPTED = { interrupted: true } as const;

export function isInterrupted({ approval }: ToolPart): boolean {
  return isPlainObject(approval?.descriptor) && approval.descriptor.interrupted === true;
}

export function hasEnded({ status }: Reply): boolean {
  return status !== "running" && status !== "waiting";
}

export function isTool(part: Part): part is ToolPart {
  return "toolCallId" in part;
}

export function isProse(part: Part): part is ProsePart {
  return part.type === "text" || part.type === "reasoning";
}

export function toolNameOf(part: ToolPart): string {
  return part.type === "dynamic-tool" ? part.toolName : part.type.slice("tool-".length);
}

export function hasOutcome(part: ToolPart): boolean {
  return part.state.startsWith("output-") && !("preliminary" in part && part.preliminary);
}

/** The same call in another state, with that state's fields and none of the earlier one's. */
export function inState(part: ToolPart, state: ToolPart["state"], fields: object = {}): ToolPart {
  const { type, toolCallId, input, providerExecuted } = part;
  const named = part.type === "dynamic-tool" && { toolName: part.toolName };
  return { type, ...named, toolCallId, state, input, providerExecuted, ...fields } as ToolPart;
}

export function denied(part: ToolPart, reason: string | undefined): ToolPart {
  const id = part.approval?.id ?? part.toolCallId;
  return inState(part, "output-denied", { approval: { id, approved: false, reason } });
}

/** A reply's parts, with nothing left under way once it has ended. They are stored as they were, for a retry. */
export function shownParts(reply: Reply): readonly Part[] {
  return hasEnded(reply) ? reply.parts.map(cutShort) : reply.parts;
}

function cutShort(part: Part): Part {
  if (isProse(part)) return { ...part, state: "done" };
  if (part.type === "data-step" && !["done", "failed"].includes(part.data.status)) {
    return { ...part, data: { ...part.data, status: "aborted" } };
  }
  if (!isTool(part) || hasOutcome(part)) return part;
  // A tool that asks from inside, or was interrupted, has begun, so it was not simply denied.
  if (part.state === "approval-requested" && part.approval.descriptor === undefined) {
    return denied(part, "The turn ended before anybody had decided.");
  }
  return inState(part, "output-error", { errorText: NO_RESULT });
}
