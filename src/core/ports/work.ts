import type * as Effect from "effect/Effect";
import type { Key } from "../data/key.js";
import type { ReuseOptions, StepTraits } from "../data/step.js";
import type { Json } from "../data/value.js";
import type { WaitRequest } from "../data/wait.js";
import type { BatchService } from "./batch.js";
import type { ModelRequest, Permit } from "./meter.js";

/**
 * What a step does: it has a cache key and a way to execute. Functions, model calls and waits are
 * all Work, so they share one lifecycle. `R` is the Effect services that it needs.
 */
export interface Work<T, R = never> extends StepTraits {
  /** Fails an attempt that runs for longer. */
  readonly timeoutMs?: number;
  /**
   * What the step's options say, over the work's own defaults.
   * @internal
   */
  readonly reuseOptions?: ReuseOptions;
  /** Says what the step asks. Throws a `UsageError` if that is incomplete. */
  key(id: string): Key | Promise<Key>;
  /** Makes one attempt. */
  execute(attempt: Attempt): Executed<T | Pause, R>;
  /** This work with the defaults of the enclosing `<Agent>`s filled in. */
  inherit?(defaults: Defaults): Work<T, R>;
  /**
   * This work as a wait for a run of its own, with that timeout. It is used in place of this work
   * in a run with `detachChildren`, and for a step that was begun in one.
   * @internal
   */
  detach?(timeoutMs: number | undefined): Work<T, R>;
  /**
   * Whether `error` is one that passes, so that the next attempt should go on from a lasting checkpoint.
   * @internal
   */
  isPassing?(error: unknown): boolean;
  /**
   * The names of the tools that were run on the way to an earlier result, or to a pause's state.
   * @internal
   */
  toolsRun?(earlier: { readonly result?: unknown; readonly state?: unknown }): string[];
  /**
   * The user's functions and schemas that make its result, for a code tracker.
   * @internal
   */
  codeRun?(): readonly unknown[];
  /**
   * A saved result as the work would give it today, or the same object. It rejects one that won't do.
   * @internal
   */
  reparse?(saved: unknown, from: "run" | "cache"): Promise<unknown>;
  /**
   * The result that a correction stands for, in place of `saved`. It throws if that doesn't fit.
   * Without this, a correction is the result.
   * @internal
   */
  correct?(given: Json, saved: unknown): unknown;
  /**
   * Its first request, roughly, for an estimate of its cost.
   * @internal
   */
  firstRequest?(id: string): ModelRequest | Promise<ModelRequest>;
  /**
   * Where its requests go, if that is a provider's batch.
   * @internal
   */
  batchService?(): BatchService | undefined;
  /** What is asked, for people: the prompt of a model call. It must hold no secret. */
  describe?(): Json;
  /** Throws, with a message for the sender, if `value` is no valid answer to this work's wait. */
  checkAnswer?(value: unknown): void | Promise<void>;
}

/** A value, a promise of it, or an Effect. */
export type Executed<T, R = never> = T | PromiseLike<T> | Effect.Effect<T, unknown, R>;

/** Settings that a part of a workflow hands down to the work inside it. */
export type Defaults = Readonly<Record<string, unknown>>;

/** What a step's function is told about its attempt. */
export interface StepInfo {
  /** The step's full id. */
  readonly id: string;
  /**
   * The same for every attempt at this run, id and cache key, across restarts too. A final step's
   * is the same whatever its cache key.
   */
  readonly idempotencyKey: string;
}

/** What the runtime offers to one attempt at a step. */
export interface Attempt extends StepInfo {
  /** Fires when the attempt is aborted or times out. */
  readonly signal: AbortSignal;
  /** The id of the run, if it has a store. */
  readonly runId: string | undefined;
  /**
   * Like `idempotencyKey`, but fixed by the run and the step's id alone.
   * @internal
   */
  readonly stepKey: string;
  /** Set when the attempt goes on from a pause or a checkpoint. */
  readonly resumed: Resumed | undefined;
  /** The time on the run's clock, in milliseconds since 1970. */
  now(): number;
  /** Emits `step.delta`. */
  delta(text: string): void;
  /** Saves `state`, any storable value, as `resumed.state` for an attempt after a crash. */
  checkpoint(state: unknown): Promise<void>;
  /** Resolves when the budget and the rate limits allow one model request. */
  admit(request: ModelRequest): Promise<Permit>;
}

/** Where an earlier attempt left off. */
export interface Resumed {
  /** The state of the last pause or checkpoint. */
  readonly state: unknown;
  /**
   * The answers to the pause's waits, by wait id. A tool approval is handed out once: after a
   * crash it is missing here, and the work must pause to ask again.
   */
  readonly answers: ReadonlyMap<string, unknown>;
}

/**
 * Returned by work that cannot go on without outside input. The step gives up its slot, and is
 * executed again, in any process, once every wait has its answer.
 */
export class Pause {
  /** What the step waits for: at least one request. */
  readonly waits: readonly WaitRequest[];
  /** Any storable value, handed back as `resumed.state`. */
  readonly state: unknown;

  constructor(waits: readonly WaitRequest[], state?: unknown) {
    this.waits = waits;
    this.state = state;
  }
}

/** A step written as a plain function. */
export type StepFunction<T, R = never> = (signal: AbortSignal, info: StepInfo) => Executed<T, R>;

/** Options for any step. */
export interface StepOptions extends ReuseOptions {
  /** A function's whole cache key, `""` by default. On other work it replaces the derived key. */
  readonly cacheKey?: string;
  /** Fails an attempt that runs for longer with `StepTimeoutError`. */
  readonly timeoutMs?: number;
}
