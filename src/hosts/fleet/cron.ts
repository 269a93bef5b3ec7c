import type { CronPattern } from "croner";
import { errorInfo, quote, UsageError } from "../../core/data/errors.js";

/** When a schedule ticks. */
export interface Timetable {
  readonly timezone: string;
  readonly fields: CronPattern;
  /** The first tick after `time`. */
  nextTick(time: number): number | undefined;
}

/** What croner has beyond plain cron, and Temporal lacks: last days, nearest weekdays, dates. */
const BEYOND_CRON = /[#+:]|(^|[\s,\d])(L|W)|(SUN|MON|TUE|WED|THU|FRI|SAT)L/i;
/** As in Unix cron, a list of times of day happens once on a day when the clocks change. */
const RULES = { mode: "5-or-6-parts", fixedTimeRule: "no-wildcard" } as const;

/** `owner` is as in `schedule "a"`. */
export async function toTimetable(
  owner: string,
  expression: string,
  timezone = "UTC",
): Promise<Timetable> {
  const croner = await import("croner");
  const refusal = (reason: string): UsageError =>
    new UsageError(
      `The cron of ${owner}, ${quote(expression)}, cannot be used: ${reason}. It takes a minute, ` +
        'an hour, a day, a month and a day of the week, as in "0 9 * * MON-FRI".',
    );
  checkTimezone(owner, timezone);
  if (typeof expression !== "string") throw refusal("it is not a string");
  if (BEYOND_CRON.test(expression.replaceAll(/WED/gi, "3"))) {
    throw refusal("it may have only numbers, names, lists, ranges and steps");
  }

  let timetable: Timetable;
  try {
    const cron = new croner.Cron(expression, { ...RULES, timezone });
    const fields = new croner.CronPattern(expression, timezone, RULES);
    timetable = { timezone, fields, nextTick: (at) => cron.nextRun(new Date(at))?.getTime() };
  } catch (error) {
    throw refusal(errorInfo(error).message.replaceAll(/^CronPattern: |\.$/g, ""));
  }
  if (timetable.nextTick(Date.now()) === undefined) throw refusal("there is no such day");
  return timetable;
}

function checkTimezone(owner: string, timeZone: string): void {
  try {
    // An offset such as "+01:00" is a time zone to some versions of Node, and none to Temporal.
    if (/^[a-z]/i.test(new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone)) {
      return;
    }
  } catch {
    // It is refused below.
  }
  throw new UsageError(
    `The timezone of ${owner} must be a name such as "Europe/Lisbon", but is ${quote(timeZone)}.`,
  );
}
