import { quote, UsageError } from "../../core/data/errors.js";
import { checkCount, checkDuration } from "../../core/data/limits.js";
import { checkOptions } from "../../core/runtime/options.js";
import { checkSpend } from "../../core/spend/meter.js";
import { isNamedWorkflow, type NamedWorkflow } from "../../core/workflow/define.js";
import type { Fleet } from "./fleet.js";
import { Floor } from "./floor.js";
import { type CheckedSchedule, checkSchedules, dealtWithUntil } from "./schedule.js";
import type { WorkerOptions, WorkerRun, WorkerRunOptions } from "./types.js";

/** What a worker of either engine works with: its options, checked, and its floor. */
export interface WorkerSetup {
  readonly fleet: Fleet;
  readonly floor: Floor;
  readonly maxRuns: number;
  readonly graceMs: number;
  readonly retainMs: number | undefined;
  readonly schedules: readonly CheckedSchedule[];
  workflowNamed(name: string): NamedWorkflow<unknown>;
  optionsFor(run: WorkerRun): WorkerRunOptions;
}

export async function setUpWorker(fleet: Fleet, options: WorkerOptions): Promise<WorkerSetup> {
  const { maxRuns = 100, graceMs = 20_000, retainMs, runOptions = {} } = options;
  const workflows = byName(options.workflows);
  checkCount(maxRuns, "The worker's maxRuns");
  checkDuration(graceMs, "The worker's graceMs");
  checkDuration(retainMs, "The worker's retainMs");
  if (typeof runOptions !== "function") checkRunOptions(runOptions);
  const schedules = await checkSchedules(options.schedules, [...workflows.keys()]);
  // A worker that cannot reach its store would take runs only to fail at them.
  await fleet.store.list({ dueBefore: 0, status: "waiting" });
  // A schedule counts from when a worker first has it.
  for (const schedule of schedules) await dealtWithUntil(fleet, schedule);

  function workflowNamed(name: string): NamedWorkflow<unknown> {
    const workflow = workflows.get(name);
    if (workflow !== undefined) return workflow;
    throw new UsageError(
      `The worker has no workflow ${quote(name)}, only ${[...workflows.keys()].map(quote).join(", ")}. ` +
        "Give it to every worker, then resume the run.",
    );
  }

  const optionsFor = typeof runOptions === "function" ? runOptions : () => runOptions;
  const floor = new Floor();
  return { fleet, floor, maxRuns, graceMs, retainMs, schedules, workflowNamed, optionsFor };
}

/** A slip would otherwise fail every run that the worker takes. */
function checkRunOptions(options: WorkerRunOptions): void {
  checkOptions({ ...options, store: undefined, runId: undefined });
  checkSpend({ ...options }, new Map());
}

function byName(given: readonly unknown[]): Map<string, NamedWorkflow<unknown>> {
  if (!Array.isArray(given) || given.length === 0 || !given.every(isNamedWorkflow)) {
    throw new UsageError(
      "A worker needs workflows: an array of one or more results of defineWorkflow(name, ...).",
    );
  }
  const workflows = new Map<string, NamedWorkflow<unknown>>();
  for (const workflow of new Set(given)) {
    if (workflows.has(workflow.name)) {
      throw new UsageError(
        `Two workflows are named ${quote(workflow.name)}. Give each its own name.`,
      );
    }
    workflows.set(workflow.name, workflow);
  }
  return workflows;
}
