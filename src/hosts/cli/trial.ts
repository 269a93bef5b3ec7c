import { errorInfo } from "../../core/data/errors.js";
import type { Snapshot } from "../../core/data/snapshot.js";
import { isModelCall, type TrialTerms } from "../../core/data/step.js";
import { askingAgain, withStores } from "./cache.js";
import { trackerOf } from "./code.js";
import { EXIT, type ExitCode } from "./command.js";
import type { DriveFlags } from "./drive.js";
import { follow } from "./follow.js";
import { forecast } from "./forecast.js";
import type { Job } from "./job.js";
import { loadWorkflow } from "./load/workflow.js";
import { idsAround } from "./patterns.js";
import { project } from "./projection.js";
import { resultsOf } from "./results.js";
import { runOptionsOf } from "./run-flags.js";
import { redirectConsole } from "./view/console.js";
import { createView } from "./view/create.js";
import { reportError } from "./view/error.js";
import { Progress } from "./view/progress.js";
import { reportTrial, type TriedCall } from "./view/trial.js";

/** As in a stored run, which parks for a longer sleep. */
const MAX_SLEEP_MS = 60_000;

/** Makes a few of the model calls that a run would, on a copy of it in memory, and reports on them. */
export async function trial(
  job: Job,
  runId: string,
  trialTerms: TrialTerms,
  given: DriveFlags,
): Promise<ExitCode> {
  const flags = given.fresh ? askingAgain(given) : given;
  const { budget, keepFailures, concurrency } = runOptionsOf(flags);
  const code = await trackerOf(flags);
  const progress = new Progress(runId, true);
  const view = await createView(progress, flags);
  redirectConsole(view.log);
  const workflow = await loadWorkflow(job);

  return withStores(flags, async ({ store, cache }) => {
    const stored = await store.snapshot(runId);
    // An answer is for the real run to use, once.
    const snapshot = stored && !flags.fresh ? { ...stored, answers: undefined } : undefined;
    const shared = { budget, cache, code, keepFailures };
    const options = { ...shared, snapshot, concurrency, trialTerms, maxSleepMs: MAX_SLEEP_MS };
    const { handle, ended, stop } = follow(workflow, options, progress, view);
    const failure = await ended.then(
      () => undefined,
      (error: unknown) => ({ error }),
    );

    const copy = handle.snapshot();
    const report = { runId, tried: triedCalls(progress, stored, copy), usage: handle.usage() };
    const shown = { ...flags, hasCache: cache !== undefined && cache.mode !== "read" };
    if (failure) {
      reportTrial({ ...report, error: errorInfo(failure.error) }, shown);
      return reportError(failure.error, progress.stepThatThrew(failure.error));
    }
    const ahead = await forecast(workflow, { ...shared, snapshot: copy });
    reportTrial({ ...report, rest: project(ahead, progress, concurrency) }, shown);
    return stop.aborted ? EXIT.stopped : EXIT.done;
  });
}

/** The calls that have ended, without those that their tools made. */
function triedCalls(
  { steps }: Progress,
  stored: Snapshot | undefined,
  copy: Snapshot,
): TriedCall[] {
  const before = stored && resultsOf(stored);
  const after = resultsOf(copy);
  function isCall(id: string): boolean {
    const { kind = "", startedAt } = steps.get(id) ?? {};
    return startedAt !== undefined && isModelCall({ kind });
  }
  return [...steps.values()]
    .filter(
      ({ id, state }) =>
        ["ran", "failed"].includes(state) && isCall(id) && !idsAround(id).some(isCall),
    )
    .map(({ id, error }) => ({
      id,
      before: before?.get(id),
      // A failure that ended the trial was not saved.
      after: error ? { error: after.get(id)?.error ?? error } : after.get(id),
    }));
}
