import { detailsOf, type Progress } from "./progress.js";
import { note, oneLine } from "./text.js";
import type { View } from "./view.js";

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
  return {
    log: note,
    start: () => note(`run ${oneLine(progress.runId)}`),
    onStep(step) {
      if (["queued", "running", "unstarted"].includes(step.state)) return;
      const details = detailsOf(step);
      note(`${step.state.padEnd(7)} ${oneLine(step.id)}${details && ` (${details})`}`);
    },
  };
}
