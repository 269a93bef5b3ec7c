import type { ChildEnding } from "../../core/data/child-link.js";
import { errorInfo, quote, UsageError } from "../../core/data/errors.js";
import type { RunSummary } from "../../core/ports/store.js";
import { hasEnded } from "../../core/store/runs.js";
import { cancelChildren, tellParent } from "./children.js";
import { type DriveResult, endedWith } from "./drive-result.js";
import type { Fleet } from "./fleet.js";
import { jobOf } from "./job.js";

/**
 * Tells all whom the end of a run concerns: its children, its parent, and the next run with its key.
 * It goes by the store alone, so any worker can do it, and do it again after a crash.
 */
export async function conclude(fleet: Fleet, runId: string): Promise<DriveResult> {
  const { store, dispatcher } = fleet;
  const [run] = await store.list({ runId });
  const job = jobOf(run?.input);
  if (run === undefined || job === undefined) {
    const message = `The worker's store has no run ${quote(runId)} that a client started.`;
    return { status: "failed", error: { name: "RunNotFoundError", message } };
  }
  const { status } = run;
  // It was resumed just now.
  if (!hasEnded(status)) return { status: "waiting", wakeAt: 0 };

  await cancelChildren(fleet, await store.rows(runId, "waits"));
  if (job.parent) await tellParent(fleet, job.parent, await endingOf(fleet, { ...run, status }));
  const next = run.key === undefined ? undefined : await store.queues.passKey(runId);
  if (next !== undefined) await dispatcher.enqueue(next);
  await store.queues.conclude(runId, run.updatedAt);
  return endedWith(status, run.error);
}

async function endingOf(
  fleet: Fleet,
  { runId, status, error }: RunSummary & Pick<ChildEnding, "status">,
): Promise<ChildEnding> {
  if (status !== "done") return { status, error: error ?? { name: "Error", message: status } };
  try {
    return { status, value: await fleet.valueOf(runId) };
  } catch (thrown) {
    if (!(thrown instanceof UsageError)) throw thrown;
    return { status: "failed", error: errorInfo(thrown) };
  }
}
