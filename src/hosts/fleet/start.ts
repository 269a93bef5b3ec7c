import { quote, UsageError } from "../../core/data/errors.js";
import { keyOf } from "../../core/data/key.js";
import { checkTags } from "../../core/data/tags.js";
import { checkStorable } from "../../core/data/value.js";
import type { RunState } from "../../core/ports/run-queues.js";
import { hasEnded } from "../../core/store/runs.js";
import { checkName, isNamedWorkflow, type NamedWorkflow } from "../../core/workflow/define.js";
import type { Fleet } from "./fleet.js";
import { type Job, jobOf, notAJob } from "./job.js";
import type { StartOptions } from "./types.js";

/** A run to start, checked. */
export interface Start extends Omit<StartOptions, "runId"> {
  readonly workflow: string;
  readonly props: unknown;
}

/** `owner` is what is being started, as in `run "a"`. */
export function toStart(
  owner: string,
  workflow: NamedWorkflow | string,
  props: unknown = {},
  { key, tags }: StartOptions,
): Start {
  const name = isNamedWorkflow(workflow) ? workflow.name : (workflow as string);
  checkName(name);
  checkStorable(props, `The props of ${owner}`);
  checkTags(tags, `The tags of ${owner}`);
  if (key !== undefined && (typeof key !== "string" || key === "")) {
    throw new UsageError(`The key of ${owner} must be a non-empty string, but is ${quote(key)}.`);
  }
  return { workflow: name, props, key, tags };
}

/** Starts the run, unless it exists. `check` may refuse one that does. */
export async function startRun(
  fleet: Fleet,
  runId: string,
  { workflow, props, key, tags }: Start,
  check?: (run: RunState) => void,
): Promise<RunState> {
  const { dispatcher } = fleet;
  // Before the store is touched, so that a wrong address leaves no run behind.
  await dispatcher.connect();
  const job: Job = { workflow, props, taskQueue: dispatcher.queue };
  const run = await fleet.submit(runId, job, { key, tags });
  if (jobOf(run.input)?.taskQueue !== dispatcher.queue) throw notAJob(runId, dispatcher.queue);
  check?.(run);
  if (!hasEnded(run.status)) await dispatcher.enqueue(runId);
  return run;
}

export function checkSameStart(runId: string, { input, key }: RunState, start: Start): void {
  const { workflow, props } = input as Job;
  const other =
    (workflow !== start.workflow && `the workflow ${quote(workflow)}`) ||
    (keyOf(props) !== keyOf(start.props) && "other props") ||
    (key !== start.key && (key === undefined ? "no key" : `the key ${quote(key)}`));
  if (!other) return;
  throw new UsageError(`Run ${quote(runId)} exists, with ${other}. Give this run its own runId.`);
}
