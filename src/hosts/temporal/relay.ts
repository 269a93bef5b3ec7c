import type { Chore } from "../fleet/chores.js";
import type { Fleet } from "../fleet/fleet.js";
import { jobOf } from "../fleet/job.js";

const INTERVAL_MS = 500;
/** A run that ends is concluded at once, so one that is not by now may have been forgotten. */
const OVERDUE_MS = 5000;

/**
 * Wakes the runs that were answered straight in the store, as the command and the inspector do.
 * Temporal would never hear of those answers otherwise.
 */
export function relay({ store, dispatcher }: Fleet): Chore {
  /** A run stays due while it queues for a worker, and is woken only once for each change. */
  let woken = new Map<string, number>();

  async function run(): Promise<void> {
    // A run that has only just come due has most likely been woken by whoever answered it.
    const due = await store.list({ status: "waiting", dueBefore: Date.now() - INTERVAL_MS });
    for (const { runId, input, key, updatedAt } of due) {
      if (jobOf(input)?.taskQueue !== dispatcher.queue || woken.get(runId) === updatedAt) continue;
      // If its client died before it told Temporal, a run with a key would hold up the others.
      await (key === undefined ? dispatcher.wake(runId) : dispatcher.enqueue(runId));
    }
    woken = new Map(due.map(({ runId, updatedAt }) => [runId, updatedAt]));
  }

  return { everyMs: INTERVAL_MS, run };
}

/** Has the runs concluded whose client died between cancelling them and telling Temporal. */
export function concluding({ store, dispatcher }: Fleet): Chore {
  async function run(): Promise<void> {
    for (const runId of await store.queues.unconcluded(dispatcher.queue, Date.now() - OVERDUE_MS)) {
      await dispatcher.enqueue(runId);
    }
  }

  return { everyMs: OVERDUE_MS, run };
}
