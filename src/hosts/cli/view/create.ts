import { detailsOf, type Progress } from "./progress.js";
import { note, oneLine } from "./text.js";
import type { View } from "./view.js";

/** A long run reuses thousands of steps, whose lines would bury those of the steps that ran. */
const MAX_REUSES_LISTED = 20;

/** A live tree in a terminal, and plain lines anywhere else. */
export async function createView(
  progress: Progress,
  { quiet }: { quiet?: boolean },
): Promise<View> {
  if (quiet) return { log: note, start: () => {} };
  if (process.stderr.isTTY && process.env.TERM !== "dumb") {
    const { LiveView } = await import("./live.js");
    return new LiveView(progress);
  }
  let reuses = 0;
  return {
    log: note,
    start: () => note(`run ${oneLine(progress.runId)}`),
    onStep(step) {
      if (["queued", "running", "unstarted"].includes(step.state)) return;
      if (["reused", "cached"].includes(step.state) && ++reuses > MAX_REUSES_LISTED) {
        if (reuses === MAX_REUSES_LISTED + 1) note("Further reused steps are counted, not listed.");
        return;
      }
      const details = detailsOf(step);
      note(`${step.state.padEnd(7)} ${oneLine(step.id)}${details && ` (${details})`}`);
    },
  };
}
