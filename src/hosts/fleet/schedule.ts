import { quote, UsageError } from "../../core/data/errors.js";
import { checkFields } from "../../core/data/fields.js";
import { keyOf } from "../../core/data/key.js";
import { checkTags } from "../../core/data/tags.js";
import { type Timetable, toTimetable } from "./cron.js";
import type { Fleet } from "./fleet.js";
import { type Start, startRun, toStart } from "./start.js";
import type { Schedule } from "./types.js";

export interface CheckedSchedule {
  readonly id: string;
  readonly timetable: Timetable;
  readonly start: Start;
}

const FIELDS = ["id", "workflow", "cron", "timezone", "props", "key", "tags"];

/** `served` are the names of the worker's workflows. */
export async function checkSchedules(
  given: readonly Schedule[] | undefined,
  served: readonly string[],
): Promise<CheckedSchedule[]> {
  if (given !== undefined && !Array.isArray(given)) {
    throw new UsageError(`The worker's schedules must be an array, but are ${quote(given)}.`);
  }
  const checked: CheckedSchedule[] = [];
  for (const schedule of (given ?? []) as readonly Schedule[]) {
    checkFields(schedule, "A schedule", FIELDS);
    const { id, workflow, props, cron, timezone } = schedule;
    if (typeof id !== "string" || id === "") {
      throw new UsageError(`A schedule needs an id, a non-empty string, but got ${quote(id)}.`);
    }
    if (checked.some((other) => other.id === id)) {
      throw new UsageError(`Two schedules have the id ${quote(id)}. Give each its own.`);
    }
    const owner = `schedule ${quote(id)}`;
    const start = toStart(owner, workflow, props, schedule);
    if (!served.includes(start.workflow)) {
      throw new UsageError(
        `The ${owner} starts ${quote(start.workflow)}, which the worker lacks. Add it to the workflows.`,
      );
    }
    const tags = { ...start.tags, schedule: id };
    checkTags(tags, `The tags of ${owner}`);
    checked.push({
      id,
      start: { ...start, tags },
      timetable: await toTimetable(owner, cron, timezone),
    });
  }
  return checked;
}

/** The time up to which the schedule's ticks are dealt with: at first, when a worker first asked. */
export function dealtWithUntil(fleet: Fleet, schedule: CheckedSchedule): Promise<number> {
  return fleet.store.queues.bookmark(bookmarkOf(fleet, schedule));
}

/**
 * Starts the run of a tick, which stands for all the ticks up to its start. Its id is the tick's, so
 * any number of workers start one run.
 */
export async function startTick(
  fleet: Fleet,
  schedule: CheckedSchedule,
  tick: number,
): Promise<void> {
  const runId = `${schedule.id}@${new Date(tick).toISOString().replace(".000", "")}`;
  const { createdAt } = await startRun(fleet, runId, schedule.start);
  await fleet.store.queues.bookmark(bookmarkOf(fleet, schedule), Math.max(tick, createdAt));
}

/** Under another expression or zone, a schedule begins afresh and has missed nothing. */
function bookmarkOf({ dispatcher }: Fleet, { id, timetable }: CheckedSchedule): string {
  return keyOf([dispatcher.queue, id, timetable.fields.pattern, timetable.timezone]);
}
