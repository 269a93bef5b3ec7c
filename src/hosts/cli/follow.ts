// Shows a run while it goes, and stops it at a signal.
import { JuneError, quote } from "../../core/data/errors.js";
import type { RunHandle } from "../../core/runtime/handle.js";
import type { RunOptions } from "../../core/runtime/options.js";
import type { Outcome } from "../../core/runtime/outcome.js";
import type { Workflow } from "./load/workflow.js";
import { ECHO_MS } from "./signals.js";
import { cacheWarning } from "./view/cache-warning.js";
import { warningOfTools } from "./view/hints.js";
import type { Progress } from "./view/progress.js";
import { paint } from "./view/text.js";
import type { View } from "./view/view.js";

const STOPPING = "Stopping once the running steps have finished. Ctrl-C aborts them.";

interface Followed {
  readonly handle: RunHandle;
  /** Settles as the run does, once the view has been put away. */
  readonly ended: Promise<Outcome>;
  readonly stop: AbortSignal;
}

export function follow(
  workflow: Workflow,
  options: RunOptions,
  progress: Progress,
  view: View,
): Followed {
  const warnOfCache = cacheWarning(view.log);
  progress.start();
  const handle = workflow.run({
    ...options,
    onEvent(event) {
      options.onEvent?.(event);
      warnOfCache(event);
      const step = progress.record(event);
      const startsOver = event.type === "step.started" && !event.resumed;
      const warning = startsOver && warningOfTools({ id: event.id, tools: step?.why?.tools });
      if (warning) view.log(paint("yellow", warning));
      if (step) view.onStep?.(step);
    },
  });
  view.start(() => handle.trace());
  process.once("beforeExit", () => handle.abort(stuck(progress)));
  const ended = handle.finally(() => {
    for (const step of progress.park()) view.onStep?.(step);
    view.stop?.();
  });
  return { handle, ended, stop: parkOnSignals(handle, view, progress) };
}

/** Parks rather than aborts, so that steps in flight are saved and waits can still be answered. */
function parkOnSignals(handle: RunHandle, view: View, progress: Progress): AbortSignal {
  const stop = new AbortController();
  let pressedAt = Infinity;

  function park(): void {
    if (stop.signal.aborted) return;
    stop.abort();
    view.stopAsking?.();
    if (progress.idsOf("running").length > 0) view.log(paint("yellow", STOPPING));
    handle.park();
  }

  process.on("SIGTERM", park);
  process.on("SIGINT", () => {
    if (performance.now() - pressedAt > ECHO_MS) handle.park({ graceMs: 0 });
    pressedAt = Math.min(pressedAt, performance.now());
    park();
  });
  return stop.signal;
}

/** Node would otherwise exit without a word when nothing is left that could wake the run. */
function stuck(progress: Progress): JuneError {
  const [id] = progress.idsOf("running");
  const who = id === undefined ? "The workflow" : `Step ${quote(id)}`;
  const cause =
    progress.idsOf("queued").length > 0
      ? " If it awaits another step, it holds the slot that this needs: group steps with ctx.scope."
      : "";
  return new JuneError(`${who} awaits a promise that nothing is left to settle.${cause}`);
}
