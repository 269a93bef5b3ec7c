import type { Edit } from "../data/code.js";
import { quote, UsageError } from "../data/errors.js";
import type { RunEvent, RunReason } from "../data/events.js";
import type { PlanUsage } from "../data/usage.js";
import type { Wait } from "../data/wait.js";
import { pendingWaits, statusOf } from "../machine/queries.js";
import type { Driver } from "../ports/driver.js";
import { type Launch, launch } from "../runtime/launch.js";
import { checkOptions, type RunOptions } from "../runtime/options.js";
import type { WorkflowFunction } from "./context.js";
import { FunctionDriver } from "./workflow.js";

/** What to plan against: a snapshot or a stored run. A budget's prices put dollars on the plan. */
export type PlanOptions = Pick<
  RunOptions,
  | "snapshot"
  | "store"
  | "runId"
  | "budget"
  | "maxSteps"
  | "final"
  | "keepFailures"
  | "cache"
  | "code"
> &
  PlanListeners;

interface PlanListeners {
  /**
   * Hears all that the plan meets on its way.
   * @internal
   */
  readonly planListener?: Pick<RunOptions, "onEvent"> & Pick<Launch, "onHold">;
}

/** A step that would run, and why. */
export interface PlannedStep extends RunReason {
  readonly id: string;
}

/** What the next run would do. */
export interface Plan {
  /** The steps whose saved results would be reused, or whose saved failures would be replayed. */
  readonly reused: readonly string[];
  /** Those among them whose results would come from the cache. */
  readonly cached: readonly string[];
  /** Those among them whose code has been edited since their results were saved. */
  readonly edited: readonly { readonly id: string; readonly edits: readonly Edit[] }[];
  /** The steps that would run. What their results would unlock is unseen, so there may be more. */
  readonly run: readonly PlannedStep[];
  /** The waits that are still open. */
  readonly waiting: readonly Wait[];
  /** The saved steps that the plan didn't get to. */
  readonly unreached: readonly string[];
  /** What reuse saves, and an estimate for the steps that would run. */
  readonly usage: PlanUsage;
}

/** Says what running `body` would reuse and run. It starts no step, takes no lock and writes nothing. */
export function plan<R>(body: WorkflowFunction<unknown, R>, options?: PlanOptions): Promise<Plan> {
  return planWith(new FunctionDriver(body), options);
}

export async function planWith(driver: Driver<unknown>, options: PlanOptions = {}): Promise<Plan> {
  checkOptions(options);
  const { store, runId, budget, maxSteps, final, keepFailures, cache, code, planListener } =
    options;
  const stored = runId === undefined ? undefined : await store?.snapshot(runId);
  if (stored && options.snapshot) {
    throw new UsageError(
      `The run ${quote(runId)} exists, so it cannot be forked from a snapshot. Use a new runId.`,
    );
  }
  const reused = new Set<string>();
  const cached: string[] = [];
  const edited: Plan["edited"][number][] = [];
  const modelCalls = new Set<string>();
  const queued = new Map<string, PlannedStep>();

  function onEvent(event: RunEvent): void {
    planListener?.onEvent?.(event);
    if (event.type === "step.reused") {
      const { id, from, edited: edits } = event;
      reused.add(id);
      if (from === "cache") cached.push(id);
      if (edits) edited.push({ id, edits });
    }
    if (event.type === "step.failed" && event.replayed) reused.add(event.id);
    if (event.type === "step.queued") {
      const { id, reason, changed, tools } = event;
      if (event.kind === "model") modelCalls.add(id);
      queued.set(id, { id, reason, ...(changed && { changed }), ...(tools && { tools }) });
    }
    // What is still queued at the end is aborted, and that is just what would run.
    if (event.type === "step.aborted" && !actor.ended) queued.delete(event.id);
  }

  const snapshot = stored ?? options.snapshot;
  const { actor, records, opened, ended } = launch(
    driver,
    { snapshot, budget, maxSteps, final, keepFailures, cache, code, onEvent },
    { planning: true, onHold: planListener?.onHold },
  );
  await ended;
  const { state } = actor;
  const { meter } = await opened;
  const run = [...queued.values()].filter(
    ({ id }) => !["waiting", "failed"].includes(statusOf(state, id) ?? ""),
  );
  const lastUsage = run
    .map(({ id }) => [id, records.get("steps", id)?.usage] as const)
    .filter(([id, usage]) => usage !== undefined || modelCalls.has(id));
  return {
    reused: [...reused],
    cached,
    edited,
    run,
    waiting: pendingWaits(state),
    unreached: [...records.texts("steps").keys()].filter(
      (id) => !reused.has(id) && !queued.has(id),
    ),
    usage: meter.forecast(new Map(lastUsage)),
  };
}
