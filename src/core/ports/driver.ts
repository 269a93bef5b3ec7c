import type { Key } from "../data/key.js";
import type { ScopeMessage, ScopeNode } from "../data/scope.js";
import type { StepPart } from "../data/step-part.js";
import type { StepOutcome } from "../data/step.js";
import type { Outline } from "../data/trace.js";
import type { Usage } from "../data/usage.js";
import type { Channel } from "./channel.js";
import type { ModelRequest } from "./meter.js";
import type { Attempt, Work } from "./work.js";

/** Says which steps are held now, and when it is idle. It has no policy: that is the machine's. */
export interface Driver<T> {
  /** Begins, once what the run had saved is loaded. */
  start(runtime: Runtime): void;
  /**
   * Whether the driver has acted on every outcome that it was told. The runtime asks between turns
   * of the event loop. After answering false, call `runtime.wake()` when that may have changed.
   */
  isIdle(): boolean;
  /** The value of a run that is done. */
  value(): T;
  /** The workflow's shape now. After `stop`, its last shape. */
  outline(): Outline;
  /** The run has ended: let go of everything. */
  stop(): void;
}

/** A driver's need for one step. It lasts until it is notified or released. */
export interface Claim {
  readonly id: string;
  readonly key: Key;
  readonly scope: ScopeNode;
  /** Read when the step starts, so a driver may swap in newer work with the same key. */
  readonly work: Work<unknown, unknown>;
  notify(outcome: StepOutcome): void;
}

/** How a driver's claims have changed. */
export interface ClaimChanges {
  readonly hold?: readonly Claim[];
  readonly release?: readonly Claim[];
  /** Catch boundaries to retry: what failed under them may run again. */
  readonly retry?: readonly ScopeNode[];
}

/** A retry that opens says how to tell it that an attempt may begin or, as a failure, that none will. */
export type ScopeChange =
  | Exclude<ScopeMessage, { type: "Opened" }>
  | (Extract<ScopeMessage, { type: "Opened" }> & { readonly notify: Claim["notify"] });

/** Where steps inside a step are claimed, and the outline that shows them under it. */
export interface InnerScope {
  readonly runtime: Runtime;
  readonly scope: ScopeNode;
  readonly outline: Outline[];
}

/** A channel whose provider replies at once, as it does for embeddings. */
export interface LiveChannel<Request, Reply> extends Channel {
  /** Sends the requests in `attempt`, and yields what became of them, by their index, as that is known. */
  send(
    requests: readonly Request[],
    attempt: Attempt,
  ): AsyncIterable<ReadonlyMap<number, PromiseSettledResult<Reply>>>;
}

/** An attempt, as June's own work sees it. */
export interface OwnAttempt extends Attempt {
  readonly final: boolean;
  /** The run is a trial, which could never collect a batch. */
  readonly isInTrial?: boolean;
  /** Makes its pauses and checkpoints lasting from now on. An attempt that a user made lacks it. */
  keepProgress?(): void;
  /** Emits `step.part`. An attempt that a user made lacks it. */
  part?(part: StepPart): void;
  /** Says how to list its tool calls, should it fail. An attempt that a user made lacks it. */
  showToolCalls?(list: () => readonly unknown[]): void;
  /** Opens the scope `name` under this step's id. `type` names it in the trace. */
  openScope(type: string, name: string): InnerScope;
  /** Gives up the slot, and lets the run park, until `done`. It resolves with a slot again. */
  awaitSteps(done: Promise<void>): Promise<void>;
  /** The model's rate limit, or infinity. */
  tokensPerMinute(model: Pick<ModelRequest, "provider" | "model">): number;
  /** Gives up the slot for good, and has `request` sent along with those of other steps. */
  sendTogether<Request, Reply>(
    channel: LiveChannel<Request, Reply>,
    request: Request,
    bytes: number,
  ): Promise<Reply>;
  /** Runs a new driver's steps in this run, under this step's id. */
  runChild<T>(driver: Driver<T>): Promise<T>;
}

/** One run, as its driver sees it. */
export interface Runtime {
  /** Whether the run has ended, or is about to. */
  readonly ended: boolean;
  /** The time on the run's clock. */
  now(): number;
  /**
   * What the steps whose ids start with `prefix` have used, reused ones included.
   * @internal
   */
  usageUnder(prefix: string): Usage;
  /**
   * The saved result that a claim is sure to get, before any step has been claimed. It is no
   * substitute for the claim, which is then notified of the very same value.
   * @internal
   */
  preview?(claim: Omit<Claim, "notify">): StepOutcome | undefined;
  /** Applies the changes together. Only new claims that come alone may be taken a few at a time. */
  reconcile(changes: ClaimChanges): void;
  /** Lets at most `concurrency` steps run under `scope`. */
  limit(scope: ScopeNode, concurrency: number): void;
  /** Reports that a boundary has caught `error`. */
  caught(error: unknown): void;
  /**
   * Reports what has happened to a boundary.
   * @internal
   */
  report(change: ScopeChange): void;
  /**
   * Whether an earlier start may have left retry `id` in a backoff. If not, it can begin at once.
   * @internal
   */
  hasSavedCount(id: string): boolean;
  /** Ends the run with an error that no boundary caught. */
  fail(error: unknown): void;
  /** Keeps the run open until the function that it returns is called. */
  busy(): () => void;
  /** Asks the runtime to look again whether the driver is idle. */
  wake(): void;
}
