import { decodeValue, type Json, type Stored } from "./value.js";

/** What a wait is for. */
export type WaitKind = "tool" | "approval" | "receive" | "sleep" | "child" | "batch";

/** A provider's batch that a run waits for. */
export interface BatchProgress {
  readonly provider: string;
  /** The provider's id for it. After a crash that came before this was saved, it is being looked for. */
  readonly id?: string;
  readonly requests: number;
  /** How many of them were done when the provider was last asked. */
  readonly done: number;
}

/** The cache key of a batch's own step, by which its pause is told from others. */
export const BATCH_KEY = "\0batch";

/** A pending wait, as users see it. */
export interface Wait {
  /** What to pass to `answer`. For all but a tool approval and a child run it is the step's id. */
  readonly id: string;
  readonly kind: WaitKind;
  /** The step that waits. */
  readonly stepId: string;
  /** New for each request. Pass it to `answer`, which then refuses to answer a later one. */
  readonly token: string;
  /** The tool that needs approval. */
  readonly toolName?: string;
  /** The id of that tool's call. */
  readonly toolCallId?: string;
  /** The input that the tool would get. */
  readonly input?: unknown;
  /** What `approval(request)` asks about, or a child run's `{ workflow, props }`. */
  readonly request?: unknown;
  /** When a sleep ends or a wait times out, in milliseconds since 1970. */
  readonly wakeAt?: number;
  /** On the sleep that ends when a provider is next asked about this batch. */
  readonly batch?: BatchProgress;
}

/** A wait as work asks for it. Its id is unique in the run; a tool's is new for each request. */
export interface WaitRequest extends Omit<Wait, "stepId" | "token"> {
  /** A JSON Schema for the message, or for a tool's corrected input, checked in any process. */
  readonly schema?: Json;
  /**
   * For a wait of the kind `"batch"`: its `BatchRequest`, which is not saved.
   * @internal
   */
  readonly batchRequest?: unknown;
}

/** The answer to an approval. */
export interface Decision {
  readonly approved: boolean;
  readonly reason?: string;
  /** Who decided. June keeps what you say here, and doesn't check it. */
  readonly by?: string;
  /** For a tool approval: the input to use in place of the model's. */
  readonly input?: unknown;
}

/** The options of `answer`. */
export interface AnswerOptions {
  /** The `token` of the request that is answered. If another has taken its place, that is refused. */
  readonly token?: string;
}

/** A wait as it is stored. A closed one stays, without its details, to refuse late answers. */
export interface WaitRecord {
  readonly kind: WaitKind;
  readonly stepId: string;
  readonly status: "open" | "answered" | "withdrawn" | "expired";
  /** New for each request, so that an answer cannot pass to a later request with the same id. */
  readonly token: string;
  readonly toolName?: string;
  readonly toolCallId?: string;
  readonly input?: Stored;
  readonly request?: Stored;
  readonly wakeAt?: number;
  readonly schema?: Json;
  readonly batch?: BatchProgress;
}

/** An answer as it is stored, until its step has used it. One that was sent early has no token. */
export interface AnswerRecord extends Stored {
  readonly token?: string;
  readonly at: number;
  /** It comes from a batch, in which its request had this `usage`. */
  readonly batched?: true;
  readonly usage?: Json;
}

/** Whether it is answered with a {@link Decision}. */
export function isApproval({ kind }: { readonly kind: WaitKind }): boolean {
  return kind === "approval" || kind === "tool";
}

/** Whether somebody outside the run is to answer it. */
export function isQuestion(wait: { readonly kind: WaitKind }): boolean {
  return isApproval(wait) || wait.kind === "receive";
}

/** Whether a run lists it among its waits. A batch's own sleep stands for all the steps in it. */
export function isListed({ kind }: { readonly kind: WaitKind }): boolean {
  return kind !== "batch";
}

/**
 * Whether `answer` belongs to this very request. A message is for its id, whenever it was sent, and
 * so is a batch's answer, since that id says what was asked.
 */
export function isAnswerTo(wait: WaitRecord, answer: AnswerRecord | undefined): boolean {
  if (wait.kind === "batch") return answer?.batched === true;
  return answer !== undefined && (wait.kind === "receive" || answer.token === wait.token);
}

/** Whether a run or a wait is due at `time`. One with no `wakeAt` never is. */
export function isDue({ wakeAt }: { readonly wakeAt?: number | null }, time: number): boolean {
  return wakeAt != null && wakeAt <= time;
}

/** Whether the wait's deadline has passed at `time`, or had before. */
export function isOverdue(wait: WaitRecord, time: number): boolean {
  return wait.status === "expired" || isDue(wait, time);
}

/** When whoever is held up by these waits is next due, unless an answer comes first. */
export function firstDeadline(waits: readonly Pick<Wait, "wakeAt">[]): number | undefined {
  const first = waits.reduce((at, { wakeAt = at }) => Math.min(at, wakeAt), Infinity);
  return first === Infinity ? undefined : first;
}

export function toWait(id: string, record: WaitRecord): Wait {
  const { kind, stepId, token, toolName, toolCallId, input, request, wakeAt, batch } = record;
  return {
    id,
    kind,
    stepId,
    token,
    ...(toolName !== undefined && { toolName }),
    ...(toolCallId !== undefined && { toolCallId }),
    ...(input !== undefined && { input: decodeValue(input) }),
    ...(request !== undefined && { request: decodeValue(request) }),
    ...(wakeAt !== undefined && { wakeAt }),
    ...(batch !== undefined && { batch }),
  };
}
