import { quote, UsageError } from "../data/errors.js";
import { checkFlag } from "../data/fields.js";
import { checkTags } from "../data/tags.js";
import type { RunFilter, RunStatus } from "../ports/store.js";

const STATUSES: RunStatus[] = ["running", "interrupted", "waiting", "done", "failed", "aborted"];

/** A filter that makes sense, with its times as numbers. */
export interface CheckedFilter extends RunFilter {
  readonly dueBefore?: number;
  readonly updatedBefore?: number;
}

export function checkFilter(filter: RunFilter): CheckedFilter {
  const { runId, idPart, status, tags, newestFirst, limit, after } = filter;
  if (status !== undefined && !STATUSES.includes(status)) {
    throw new UsageError(
      `No run has the status ${quote(status)}. Use one of ${STATUSES.join(", ")}.`,
    );
  }
  checkTags(tags, "The tags to list");
  checkFlag(newestFirst, "newestFirst");
  if (limit !== undefined && !(Number.isSafeInteger(limit) && limit >= 1)) {
    throw new UsageError(`limit must be a whole number, 1 or more, but is ${quote(limit)}.`);
  }
  if (after !== undefined && (typeof after !== "string" || after === "")) {
    throw new UsageError(`after must be the runId of a page's last run, but is ${quote(after)}.`);
  }
  const dueBefore = toTime(filter.dueBefore, "dueBefore");
  const updatedBefore = toTime(filter.updatedBefore, "updatedBefore");
  return { runId, idPart, status, tags, dueBefore, updatedBefore, newestFirst, limit, after };
}

function toTime(given: number | Date | undefined, name: string): number | undefined {
  const time = given instanceof Date ? given.getTime() : given;
  if (time === undefined || (typeof time === "number" && !Number.isNaN(time))) return time;
  throw new UsageError(`${name} must be a Date or milliseconds, but is ${quote(time)}.`);
}
