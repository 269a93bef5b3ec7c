// A cron expression in Temporal's terms. Temporal reads cron too, but differently: it wants both the
// day of the month and the day of the week to match, skips a time that the clocks jump over, and takes
// twice one that they repeat.
import type { CalendarSpec } from "@temporalio/client";
import type { Timetable } from "../fleet/cron.js";

type Sdk = Pick<typeof import("@temporalio/client"), "DAYS_OF_WEEK" | "MONTHS">;

const DAY_MS = 24 * 60 * 60 * 1000;
/** How far ahead it looks for jumps of the clocks. Each start of a worker looks again. */
const HORIZON_DAYS = 5 * 366;

export function calendarsOf(sdk: Sdk, timetable: Timetable): CalendarSpec[] {
  const { second, minute, hour, day, month, dayOfWeek, starDOM, starDOW } = timetable.fields;
  const times = {
    second: marked(second),
    minute: marked(minute),
    hour: marked(hour),
    month: marked(month).map((at) => sdk.MONTHS[at]!),
  };
  const byDate = { dayOfMonth: marked(day).map((at) => at + 1) };
  const byWeekday = { dayOfWeek: marked(dayOfWeek).map((at) => sdk.DAYS_OF_WEEK[at]!) };
  const days = starDOM || starDOW ? [{ ...byDate, ...byWeekday }] : [byDate, byWeekday];
  return [...days.map((it) => ({ ...times, ...it })), ...movedTicks(sdk, timetable)];
}

/** Whether Temporal takes `time` for a tick only because the clocks show it a second time. */
export function isRepeat(timetable: Timetable, time: number): boolean {
  return timetable.cron.match(new Date(time)) && timetable.nextTick(time - 1000) !== time;
}

function marked(field: readonly number[]): number[] {
  return field.flatMap((mark, at) => (mark ? [at] : []));
}

/** The ticks whose time of day is jumped over, and which so come at the end of the jump. */
function movedTicks(sdk: Sdk, timetable: Timetable): CalendarSpec[] {
  if (!timetable.fields.isFixedTime) return [];
  const clock = new Intl.DateTimeFormat("sv", {
    timeZone: timetable.timezone,
    dateStyle: "short",
    timeStyle: "medium",
  });
  const shownAt = (time: number): Date => new Date(`${clock.format(time).replace(" ", "T")}Z`);
  const moved: CalendarSpec[] = [];
  for (let days = 0, from = Date.now(); days < HORIZON_DAYS; days++, from += DAY_MS) {
    const to = from + DAY_MS;
    if (shownAt(to).getTime() - shownAt(from).getTime() <= DAY_MS) continue;
    for (let tick = timetable.nextTick(from); tick && tick <= to; tick = timetable.nextTick(tick)) {
      if (timetable.cron.match(new Date(tick))) continue;
      const shown = shownAt(tick);
      moved.push({
        year: shown.getUTCFullYear(),
        month: sdk.MONTHS[shown.getUTCMonth()],
        dayOfMonth: shown.getUTCDate(),
        hour: shown.getUTCHours(),
        minute: shown.getUTCMinutes(),
      });
    }
  }
  return moved;
}
