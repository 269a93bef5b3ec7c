import type { PrepareStepResult, ToolResultPart } from "ai";
import type { ErrorInfo } from "../../core/data/errors.js";
import type { Json, Stored } from "../../core/data/value.js";
import { withOwnCallIds } from "./call-ids.js";
import { toStorable } from "./data.js";
import type { Reply } from "./reply.js";

/** A tool's result as the model sees it. */
export type ModelOutput = ToolResultPart["output"];

/** What has become of one tool call. */
export interface CallRecord {
  /** It has run, or was denied. */
  readonly output?: ModelOutput;
  /** It has thrown an error, or some other value. */
  readonly thrown?: { readonly error: ErrorInfo } | { readonly value: Json };
  /** It needs approval, and this wait asked for it. */
  readonly waitId?: string;
  /** The input that the wait showed, which is the one to run with. */
  readonly input?: Stored;
  /** What the wait showed instead, of an input that cannot be stored. */
  readonly shown?: Json;
  /** It has begun steps of its own, so it is run again to go on, and not asked about. */
  readonly begun?: true;
}

type CallPart = Extract<Reply["content"][number], { type: "tool-call" }>;
type CallChange = Partial<CallPart> & Pick<CallPart, "input">;

/** The name of a search tool, and a query. */
type Search = readonly [string, string];

/** The tools that `prepareStep` let a turn call. */
export type Offer = Pick<NonNullable<PrepareStepResult>, "activeTools" | "toolChoice">;

/** How a turn's request goes into a batch, after what earlier batches have said of it. */
export interface Asking {
  /** How often it has met an outage, and how often its batch has ended without it. */
  readonly retries?: number;
  readonly misses?: number;
  /** The most requests in its batch, and whether that must be the run's only one. */
  readonly maxBatchSize?: number;
  readonly oneAtATime?: boolean;
  /** It goes only with requests of its own shape. */
  readonly byShape?: boolean;
}

interface State {
  readonly offers: Offer[];
  readonly replies: Reply[];
  /** By turn and call id, since some models number their calls anew in each turn. */
  readonly calls: Record<string, CallRecord>;
  /** By turn, the tool searches that were made from inside another tool. */
  searches?: Record<number, Search[]>;
  /** A tool has begun steps of its own. */
  hasInnerSteps?: true;
  /** The next turn has been asked in a batch. */
  batch?: Asking & { readonly waitId: string };
}

/**
 * The model's replies and the tools' results so far: the state of a pause, and of a checkpoint.
 * To go on, the SDK's loop runs again from the top and is answered from here until it catches up.
 * So the SDK itself counts turns, usage and messages across pauses, and each is stored once.
 */
export class Journal {
  /** The turn that the loop is in. It is -1 before the first. */
  turn = -1;
  /** How many turns had their replies saved by earlier attempts. */
  readonly repliesAtStart: number;
  readonly #state: State;
  readonly #turnsPassed: number;
  readonly #ran = new Set<string>();
  /** A stream's calls are repaired while the rest of their reply is still to come. */
  readonly #earlyChanges = new Map<string, CallChange>();

  constructor(saved: unknown) {
    this.#state =
      saved === undefined ? { offers: [], replies: [], calls: {} } : toStorable(saved as State);
    this.repliesAtStart = this.#state.replies.length;
    this.#turnsPassed = this.repliesAtStart - (this.#state.batch ? 0 : 1);
    for (const turn of this.#state.replies.keys()) separateCalls(this.#state, turn);
  }

  /** Whether an earlier attempt already had this turn's reply. */
  get replaying(): boolean {
    return this.repliesAtStart > 0 && this.turn < this.repliesAtStart;
  }

  /** Whether an earlier attempt went on past this turn. */
  get passed(): boolean {
    return this.replaying && this.turn < this.#turnsPassed;
  }

  get reply(): Reply | undefined {
    return this.#state.replies[this.turn];
  }

  get batch(): State["batch"] {
    return this.#state.batch;
  }

  set batch(batch: State["batch"]) {
    this.#state.batch = batch;
  }

  /** Forgets what an earlier request of this turn left behind. */
  expectReply(): void {
    this.#earlyChanges.clear();
  }

  accept(reply: Reply): void {
    this.#state.replies[this.turn] = reply;
    for (const [callId, change] of this.#earlyChanges) this.rewriteCall(callId, change);
  }

  get toolCalls(): CallPart[] {
    return this.reply?.content.filter((part) => part.type === "tool-call") ?? [];
  }

  /** A call's input before any schema has read it. It is undefined if that is not JSON. */
  writtenInput(callId: string): unknown {
    const input = this.toolCalls.find(({ toolCallId }) => toolCallId === callId)?.input;
    try {
      return JSON.parse(input?.trim() || "{}");
    } catch {
      return undefined;
    }
  }

  get searches(): readonly Search[] {
    return this.#state.searches?.[this.turn] ?? [];
  }

  noteSearch(...search: Search): void {
    (this.#state.searches ??= {})[this.turn] = [...this.searches, search];
  }

  /** This turn's offer. In a replay it is the one that the model had, or its calls might be void. */
  offer(prepared: Offer): Offer {
    const { offers } = this.#state;
    const { activeTools, toolChoice } = (this.replaying && offers[this.turn]) || prepared;
    return (offers[this.turn] = { activeTools, toolChoice });
  }

  /** Changes a tool call in this turn's reply, as if the model had made it so. */
  rewriteCall(callId: string, change: CallChange): void {
    const { reply } = this;
    if (reply === undefined) return void this.#earlyChanges.set(callId, change);
    const content = reply.content.map((part) =>
      part.type === "tool-call" && part.toolCallId === callId ? { ...part, ...change } : part,
    );
    this.#state.replies[this.turn] = { ...reply, content };
  }

  call(callId: string): CallRecord | undefined {
    return this.callIn(this.turn, callId);
  }

  callIn(turn: number, callId: string): CallRecord | undefined {
    return this.#state.calls[callKey(turn, callId)];
  }

  /** Whether the call has its outcome, and so must not run again. */
  isSettled(callId: string): boolean {
    return hasOutcome(this.call(callId));
  }

  /** Whether the call has run, or begun steps of its own. */
  hasRun(callId: string): boolean {
    return hasRun(this.call(callId));
  }

  /** Whether the call's outcome is replayed, or is a denial: either way, no tool runs for it now. */
  isReplayed(callId: string): boolean {
    return this.isSettled(callId) && !this.#ran.has(this.#keyOf(callId));
  }

  /** Whether this attempt runs the call, or may yet, since it was asked about and has no outcome. */
  isUnderWay(callId: string): boolean {
    if (this.#ran.has(this.#keyOf(callId))) return true;
    return this.call(callId) !== undefined && !this.isSettled(callId);
  }

  /** Notes that this attempt runs the call. */
  start(callId: string): void {
    this.#ran.add(this.#keyOf(callId));
  }

  record(callId: string, record: CallRecord): void {
    this.#state.calls[this.#keyOf(callId)] = record;
  }

  /** Notes that the call has opened its scope, and the input that it is to run with every time. */
  begin(callId: string, input: Stored | undefined): void {
    this.#state.hasInnerSteps = true;
    this.record(callId, { begun: true, input });
  }

  get hasInnerSteps(): boolean {
    return this.#state.hasInnerSteps === true;
  }

  /** The calls of all turns, each with what has become of it. */
  get allCalls(): { part: CallPart; record: CallRecord | undefined }[] {
    const { replies, calls } = this.#state;
    return replies.flatMap(({ content }, turn) =>
      content
        .filter((part) => part.type === "tool-call")
        .map((part) => ({ part, record: calls[callKey(turn, part.toolCallId)] })),
    );
  }

  /** The tools that have run or begun to, in any turn. */
  get toolsRun(): string[] {
    return this.allCalls.filter(({ record }) => hasRun(record)).map(({ part }) => part.toolName);
  }

  /** A storable copy. */
  state(): unknown {
    return toStorable(this.#state);
  }

  #keyOf(callId: string): string {
    return callKey(this.turn, callId);
  }
}

function callKey(turn: number, callId: string): string {
  return `${turn}:${callId}`;
}

function hasOutcome(record: CallRecord | undefined): boolean {
  return (record?.output ?? record?.thrown) !== undefined;
}

function hasRun(record: CallRecord | undefined): boolean {
  return record?.begun ?? (hasOutcome(record) && record?.output?.type !== "execution-denied");
}

/**
 * June 0.1 kept one record for the calls of a turn that shared an id. An outcome stands for each of
 * them, as the model saw it. A decision cannot be traced to one, so each is asked about again.
 */
function separateCalls({ replies, calls }: State, turn: number): void {
  const reply = replies[turn] as Reply;
  const content = withOwnCallIds(reply.content);
  replies[turn] = { ...reply, content };
  for (const [at, before] of reply.content.entries()) {
    if (before.type !== "tool-call") continue;
    const { toolCallId } = content[at] as CallPart;
    const sharedKey = callKey(turn, before.toolCallId);
    const shared = calls[sharedKey];
    if (toolCallId === before.toolCallId || shared === undefined) continue;
    calls[sharedKey] = calls[callKey(turn, toolCallId)] = hasOutcome(shared) ? shared : {};
  }
}
