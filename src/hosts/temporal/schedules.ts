// A schedule on Temporal. When the clocks change, Temporal skips some ticks and repeats others, and
// which depends on the zone. So around those hours the workers keep time themselves.
import type { CalendarSpec, ScheduleOptions } from "@temporalio/client";
import type { Chore } from "../fleet/chores.js";
import type { Timetable } from "../fleet/cron.js";
import type { Fleet } from "../fleet/fleet.js";
import { type CheckedSchedule, dealtWithUntil, startTick } from "../fleet/schedule.js";
import { ticking } from "../fleet/ticks.js";
import type { TemporalDispatcher } from "./dispatcher.js";
import { TICK_WORKFLOW_TYPE } from "./protocol.js";
import { workflowIdOf } from "./workflow-id.js";

const NEAR_MS = 3 * 60 * 60 * 1000;

/**
 * Creates the schedule on Temporal, or brings it up to date, and gives the chore that stands in when
 * the clocks change. One that was paused on Temporal stays so.
 */
export async function registerSchedule(
  fleet: Fleet,
  dispatcher: TemporalDispatcher,
  schedule: CheckedSchedule,
): Promise<Chore> {
  const { id, timetable } = schedule;
  const { sdk, client } = await dispatcher.connect();
  const handle = client.schedule.getHandle(workflowIdOf(dispatcher.queue, id));
  const settings = {
    spec: { calendars: calendarsOf(sdk, timetable), timezone: timetable.timezone },
    action: {
      type: "startWorkflow",
      workflowType: TICK_WORKFLOW_TYPE,
      taskQueue: dispatcher.queue,
      args: [id],
      workflowTaskTimeout: dispatcher.takeoverMs,
    },
    // A tick's workflow ends once it has started the run. Those that are missed meanwhile need only one.
    policies: { overlap: "BUFFER_ONE", catchupWindow: "365 days" },
  } satisfies Partial<ScheduleOptions>;
  try {
    await client.schedule.create({ scheduleId: handle.scheduleId, ...settings });
  } catch (error) {
    if (!(error instanceof sdk.ScheduleAlreadyRunning)) throw error;
    await handle.update(({ state }) => ({ ...settings, state }));
  }
  return ticking(
    fleet,
    schedule,
    async (tick) => clocksChangeNear(timetable, tick) && !(await handle.describe()).state.paused,
  );
}

/** Starts the run of a tick that Temporal has announced, unless another stands for it. */
export async function onTick(fleet: Fleet, schedule: CheckedSchedule, time: number): Promise<void> {
  const { timetable } = schedule;
  if (clocksChangeNear(timetable, time) && timetable.nextTick(time - 1000) !== time) return;
  if (time > (await dealtWithUntil(fleet, schedule))) await startTick(fleet, schedule, time);
}

function clocksChangeNear({ timezone: timeZone }: Timetable, time: number): boolean {
  const format = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  const offsetAt = (at: number): string | undefined => format.formatToParts(at).at(-1)?.value;
  return offsetAt(time - NEAR_MS) !== offsetAt(time + NEAR_MS);
}

/** Temporal reads cron too, but wants both a day of the month and a day of the week to match. */
function calendarsOf(
  sdk: typeof import("@temporalio/client"),
  { fields }: Timetable,
): CalendarSpec[] {
  const marked = (field: readonly number[]): number[] =>
    field.flatMap((it, at) => (it ? [at] : []));
  const times = {
    second: marked(fields.second),
    minute: marked(fields.minute),
    hour: marked(fields.hour),
    month: marked(fields.month).map((at) => sdk.MONTHS[at]!),
  };
  const byDate = { dayOfMonth: marked(fields.day).map((at) => at + 1) };
  const byWeekday = { dayOfWeek: marked(fields.dayOfWeek).map((at) => sdk.DAYS_OF_WEEK[at]!) };
  const days =
    fields.starDOM || fields.starDOW ? [{ ...byDate, ...byWeekday }] : [byDate, byWeekday];
  return days.map((it) => ({ ...times, ...it }));
}
