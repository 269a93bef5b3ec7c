import { setTimeout as delay } from "node:timers/promises";
import { type ErrorInfo, errorInfo } from "../../core/data/errors.js";
import { firstDeadline } from "../../core/data/wait.js";
import type { Driver } from "../../core/ports/driver.js";
import { driveWith } from "../../core/runtime/handle.js";
import type { RunOptions } from "../../core/runtime/options.js";
import { conclude } from "./conclude.js";
import { type DriveResult, endedWith } from "./drive-result.js";
import { WorkerLease } from "./lease.js";
import { noteSuspects, verdictOn } from "./poison.js";
import { type TakenRun, takeRun, type Taking } from "./take-run.js";
import type { WorkerSetup } from "./worker-setup.js";

/** A run to drive. */
export interface Assignment extends Omit<Taking, "onLost"> {
  /** Resolves, with the time that running steps may still take, when driving is to stop. */
  readonly interrupted: Promise<number>;
  /** Has one of its children driven. */
  readonly enqueue: (runId: string) => Promise<void>;
}

/** Any longer sleep parks, so that sleepers cannot hold the places that their children need. */
const MAX_SLEEP_MS = 1000;
/** For a run that met a rival for its key, which is about to give way. */
const ASK_AGAIN_MS = 100;

/**
 * Drives a run until it parks or ends, or gives undefined if it was interrupted. It rejects only for
 * what another attempt can mend: a failure of the workflow is a result.
 */
export async function driveRun(
  worker: WorkerSetup,
  assignment: Assignment,
): Promise<DriveResult | undefined> {
  const { fleet, floor } = worker;
  const { runId, takeover, onlyIf } = assignment;
  const broken = new AbortController();
  const onLost = (error: Error): void => broken.abort(error);
  const taken = await takeRun(fleet.store, floor, { runId, takeover, onlyIf, onLost });
  if (taken === undefined) return conclude(fleet, runId);

  let result: DriveResult | undefined;
  try {
    const key = await taken.lease.takeKey();
    if (key !== true) {
      if (!key.isDue) return { status: "waiting" };
      // The store has it as due, so an embedded worker would take it again without a break.
      await delay(ASK_AGAIN_MS);
      return { status: "waiting", wakeAt: 0 };
    }
    result = await driveTaken(worker, assignment, taken, broken);
  } finally {
    // Only after a fault is the run still held.
    await taken.lease.release("waiting").catch(() => {});
    taken.place.leave();
  }
  const concernsOthers = taken.run.key !== undefined || taken.job.parent !== undefined;
  return result && result.status !== "waiting" && concernsOthers ? conclude(fleet, runId) : result;
}

async function driveTaken(
  worker: WorkerSetup,
  { runId, interrupted, enqueue }: Assignment,
  taken: TakenRun,
  broken: AbortController,
): Promise<DriveResult | undefined> {
  const { run, job, place } = taken;
  let driver: Driver<unknown> | undefined;
  const lease = new WorkerLease(taken.lease, {
    fleet: worker.fleet,
    runId,
    enqueue,
    broken,
    valueOf: () => driver?.value(),
    onStepSaved: () => place.share(),
  });

  let failure = verdictOn(runId, run);
  try {
    if (failure === undefined) {
      if (!run.isParked) await lease.syncChildren(lease.rows);
      driver = worker.workflowNamed(job.workflow).driver(job.props);
      const handle = driveWith(driver, optionsOf(worker, runId, taken, broken), { lease });
      let isInterrupted = false;
      const interrupt = (graceMs: number | void): void => {
        isInterrupted = true;
        handle.park({ graceMs: graceMs ?? undefined });
      };
      for (const cause of [interrupted, place.wanted]) void cause.then(interrupt);
      const { status, waiting } = await handle;
      if (status === "waiting") {
        return isInterrupted ? undefined : { status, wakeAt: firstDeadline(waiting) };
      }
      failure = lease.failure;
    }
  } catch (error) {
    failure = errorInfo(error);
  }
  return end(lease, failure, broken);
}

async function end(
  lease: WorkerLease,
  failure: ErrorInfo | undefined,
  broken: AbortController,
): Promise<DriveResult> {
  if (failure) await lease.release("failed", failure);
  broken.signal.throwIfAborted();
  return endedWith(failure ? "failed" : "done", failure);
}

function optionsOf(
  worker: WorkerSetup,
  runId: string,
  { lease, run: { key, tags }, job, isAlone }: TakenRun,
  broken: AbortController,
): RunOptions {
  const { workflow, props, final } = job;
  const own = worker.optionsFor({
    runId,
    workflow,
    props,
    ...(key && { key }),
    ...(tags && { tags }),
  });
  const suspects = isAlone ? [noteSuspects(lease, (error) => broken.abort(error))] : [];
  return {
    maxSleepMs: MAX_SLEEP_MS,
    ...own,
    ...(final && { final }),
    observers: [...(own?.observers ?? []), ...suspects],
    store: worker.fleet.store,
    runId,
    signal: broken.signal,
    detachChildren: true,
  };
}
