import type { RunEvent } from "../../../core/data/events.js";
import type { Store } from "../../../core/ports/store.js";
import { cacheWarning } from "./cache-warning.js";
import { showEdits } from "./edits.js";
import { note, oneLine } from "./text.js";

const CACHE_QUIET_MS = 600_000;

/**
 * The store, with a line for each run that ends through it. Events would not do: a worker fails some
 * runs before they begin, and some after they are done.
 */
export function loggingEnds(store: Store): Store {
  return {
    ...store,
    async open(runId, options) {
      const lease = await store.open(runId, options);
      const release = lease.release.bind(lease);
      lease.release = async (status, error) => {
        await release(status, error);
        if (status === "done") note(oneLine(`Run ${runId} is done.`));
        if (status === "failed") note(oneLine(`Run ${runId} failed: ${error?.message}`));
      };
      return lease;
    },
  };
}

/** A listener for all of a worker's runs, which repeats no warning for each of them. */
export function workerLog(): (runId: string, event: RunEvent) => void {
  const warnOfCache = cacheWarning(note, CACHE_QUIET_MS);
  const told = new Set<string>();
  return (runId, event) => {
    warnOfCache(event);
    if (event.type !== "step.reused" || !event.edited) return;
    const names = showEdits(event.edited);
    if (told.has(names)) return;
    told.add(names);
    note(
      oneLine(
        `Edited: ${names}. Steps such as ${event.id} of run ${runId} keep what the old code made. ` +
          "A worker with --rerun-edited runs them again.",
      ),
    );
  };
}
