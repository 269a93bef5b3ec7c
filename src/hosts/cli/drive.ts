import { isDeepStrictEqual } from "node:util";
import { askingAgain, withStores } from "./cache.js";
import { trackerOf } from "./code.js";
import type { ExitCode } from "./command.js";
import { follow } from "./follow.js";
import type { Job } from "./job.js";
import { loadWorkflow } from "./load/workflow.js";
import { optionWords, type RunFlags, runOptionsOf } from "./run-flags.js";
import type { StoreFlag } from "./store.js";
import { redirectConsole } from "./view/console.js";
import { createView } from "./view/create.js";
import { reportFailure, reportOutcome } from "./view/ending.js";
import { Progress } from "./view/progress.js";
import { voidDecisionWarning } from "./view/void-decisions.js";

export type DriveFlags = RunFlags & StoreFlag & { readonly fresh?: boolean };

/** Starts or resumes a run, shows it as it goes, and reports how it ended. */
export async function drive(job: Job, runId: string, given: DriveFlags): Promise<ExitCode> {
  const flags = given.fresh ? askingAgain(given) : given;
  const code = await trackerOf(flags);
  const options = {
    ...runOptionsOf(flags),
    code,
    runId,
    input: job,
    commandFlags: optionWords(flags),
  };
  const progress = new Progress(runId);
  const view = await createView(progress, flags);
  redirectConsole(view.log);
  const workflow = await loadWorkflow(job);

  return withStores(flags, async (stores) => {
    const { store } = stores;
    const [stored] = await store.list({ runId });
    if (stored && flags.fresh) await store.remove(runId);
    const listeners = {
      onApproval: view.onApproval,
      onEvent: await voidDecisionWarning(store, runId, view.log),
    };
    const { handle, ended, stop } = follow(
      workflow,
      { ...options, ...stores, ...listeners },
      progress,
      view,
    );

    const { props = job.props } = Object(stored?.input) as Partial<Job>;
    const report = { progress, flags, hasNewProps: !isDeepStrictEqual(props, job.props) };
    return ended.then(
      (outcome) => reportOutcome(report, outcome, stop.aborted),
      (error: unknown) => reportFailure(report, error, handle.usage()),
    );
  });
}
