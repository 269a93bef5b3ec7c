import type { RunEvent } from "../../../core/data/events.js";
import { cacheWarning } from "./cache-warning.js";
import { showEdits } from "./edits.js";
import { note, oneLine } from "./text.js";

const CACHE_QUIET_MS = 600_000;

/** A listener for all of a worker's runs, which repeats no warning for each of them. */
export function workerLog(): (runId: string, event: RunEvent) => void {
  const warnOfCache = cacheWarning(note, CACHE_QUIET_MS);
  const told = new Set<string>();
  return (runId, event) => {
    warnOfCache(event);
    if (event.type === "run.settled" && event.status === "failed") {
      note(oneLine(`Run ${runId} failed: ${event.error?.message}`));
    }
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
