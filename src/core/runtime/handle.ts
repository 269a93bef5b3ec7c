import * as Context from "effect/Context";
import * as Effect from "effect/Effect";
import type { RunEvent } from "../data/events.js";
import { checkDuration } from "../data/limits.js";
import type { Snapshot } from "../data/snapshot.js";
import type { TraceNode } from "../data/trace.js";
import type { RunUsage } from "../data/usage.js";
import type { AnswerOptions } from "../data/wait.js";
import type { Driver } from "../ports/driver.js";
import { eventStream } from "./event-stream.js";
import { type Launch, launch } from "./launch.js";
import type { RunOptions } from "./options.js";
import { type Outcome, outcomeOfRun, traceOf, usageOf } from "./outcome.js";

/** A run in progress. It resolves with the outcome, or rejects with exactly what failed the run. */
export interface RunHandle<T = unknown> extends Promise<Outcome<T>> {
  /** What the run has saved so far. It works after a failure too. */
  snapshot(): Snapshot;
  /** The workflow as it stands, or as it last stood. */
  trace(): TraceNode;
  /** What the run's model calls have used so far. It works after a failure too. */
  usage(): RunUsage;
  /** Aborts every step and rejects the run with `reason`. */
  abort(reason?: unknown): void;
  /**
   * Stops the run so that it can go on later. Nothing more starts, running steps get `graceMs` to
   * finish (by default as long as they need), waits stay open, and the run resolves as `"waiting"`.
   */
  park(options?: { readonly graceMs?: number }): void;
  /** Answers a wait, or sends a message ahead of its `receive`. */
  answer(id: string, value: unknown, options?: AnswerOptions): Promise<void>;
  /** The run's events from now on, up to `run.settled`. */
  events(): AsyncIterableIterator<RunEvent>;
}

/** Starts a run of `driver`, which must be new. `run` and `workflow` are this with their own drivers. */
export function drive<T>(driver: Driver<T>, options: RunOptions = {}): RunHandle<T> {
  return driveWith(driver, options, {});
}

/** {@link drive}, for a caller that has Effect services, or the run's lease. */
export function driveWith<T>(
  driver: Driver<T>,
  options: RunOptions,
  { services = Context.empty(), lease }: Pick<Launch, "services" | "lease">,
): RunHandle<T> {
  const run = launch(driver, options, { services, lease });
  const { actor } = run;
  const { signal } = options;

  function abort(error: unknown = new DOMException("The run was aborted.", "AbortError")): void {
    actor.end({ status: "aborted", error });
  }

  function park({ graceMs }: { readonly graceMs?: number } = {}): void {
    checkDuration(graceMs, "graceMs");
    if (actor.ended) return;
    const ending = { status: "waiting" } as const;
    actor.send({ type: "Drain", ending });
    if (graceMs === undefined) return;
    const orElse = (): Effect.Effect<void> => Effect.sync(() => actor.end(ending));
    const drained = Effect.promise(() => Promise.allSettled([run.ended]));
    const duration = Math.max(graceMs, 1);
    Effect.runForkWith(services)(Effect.timeoutOrElse(drained, { duration, orElse }));
  }

  async function answer(id: string, value: unknown, bound?: AnswerOptions): Promise<void> {
    const done = actor.busy();
    try {
      const { answers } = await run.opened;
      await answers.give(id, value, bound);
    } finally {
      done();
    }
  }

  const onAbort = (): void => abort(signal?.reason);
  if (signal?.aborted) onAbort();
  signal?.addEventListener("abort", onAbort);

  const outcome = run.ended
    .finally(() => signal?.removeEventListener("abort", onAbort))
    .then(() => outcomeOfRun(run, driver));
  // A run that fails while its caller awaits another must not bring the process down.
  outcome.catch(() => {});
  return Object.assign(outcome, {
    snapshot: () => run.records.snapshot(),
    trace: () => traceOf(run, driver),
    usage: () => usageOf(run),
    events: () => eventStream(run.observers),
    abort,
    park,
    answer,
  });
}
