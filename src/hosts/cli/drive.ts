import { isDeepStrictEqual } from "node:util";
import { JuneError, quote } from "../../core/data/errors.js";
import type { RunHandle } from "../../core/runtime/handle.js";
import type { RunOptions } from "../../core/runtime/options.js";
import { askingAgain, withStores } from "./cache.js";
import { trackerOf } from "./code.js";
import type { ExitCode } from "./command.js";
import type { Job } from "./job.js";
import { loadWorkflow } from "./load/workflow.js";
import { optionWords, type RunFlags, runOptionsOf } from "./run-flags.js";
import { ECHO_MS } from "./signals.js";
import type { StoreFlag } from "./store.js";
import { cacheWarning } from "./view/cache-warning.js";
import { redirectConsole } from "./view/console.js";
import { createView } from "./view/create.js";
import { reportFailure, reportOutcome } from "./view/ending.js";
import { warningOfTools } from "./view/hints.js";
import { Progress } from "./view/progress.js";
import { paint } from "./view/text.js";
import type { View } from "./view/view.js";

const STOPPING = "Stopping once the running steps have finished. Ctrl-C aborts them.";

type DriveFlags = RunFlags & StoreFlag & { readonly fresh?: boolean };

/** Starts or resumes a run, shows it as it goes, and reports how it ended. */
export async function drive(job: Job, runId: string, given: DriveFlags): Promise<ExitCode> {
  const flags = given.fresh ? askingAgain(given) : given;
  const code = await trackerOf(flags);
  const options: RunOptions = {
    ...runOptionsOf(flags),
    code,
    runId,
    input: job,
    commandFlags: optionWords(flags),
  };
  const progress = new Progress(runId);
  const view = await createView(progress);
  redirectConsole(view.log);
  const warnOfCache = cacheWarning(view.log);
  const workflow = await loadWorkflow(job);

  return withStores(flags, async (stores) => {
    const { store } = stores;
    const [stored] = await store.list({ runId });
    if (stored && flags.fresh) await store.remove(runId);
    progress.start();
    const handle = workflow.run({
      ...options,
      ...stores,
      onApproval: view.onApproval,
      onEvent(event) {
        warnOfCache(event);
        const step = progress.record(event);
        const startsOver = event.type === "step.started" && !event.resumed;
        const warning = startsOver && warningOfTools({ id: event.id, tools: step?.why?.tools });
        if (warning) view.log(paint("yellow", warning));
        if (step) view.onStep?.(step);
      },
    });
    view.start(() => handle.trace());
    const stop = parkOnSignals(handle, view, progress);
    process.once("beforeExit", () => handle.abort(stuck(progress)));

    const { props = job.props } = Object(stored?.input) as Partial<Job>;
    const report = { progress, flags, hasNewProps: !isDeepStrictEqual(props, job.props) };
    return handle
      .finally(() => {
        for (const step of progress.park()) view.onStep?.(step);
        view.stop?.();
      })
      .then(
        (outcome) => reportOutcome(report, outcome, stop.aborted),
        (error: unknown) => reportFailure(report, error, handle.usage()),
      );
  });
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
