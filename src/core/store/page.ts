import { isDue } from "../data/wait.js";
import type { ListedRun, PageQuery, RunRow } from "../ports/store-backend.js";

/** A run with its `updatedAt` at hand. */
export interface DatedRun extends ListedRun {
  readonly updatedAt: number;
  /** Left out if they are not known. */
  readonly labels?: readonly string[];
}

export function updatedAtOf({ details }: RunRow): number {
  return (JSON.parse(details) as { updatedAt: number }).updatedAt;
}

/** A test for ids that have `part`. It folds only A to Z, as both databases do. */
export function hasIdPart(part = ""): (runId: string) => boolean {
  const pattern = part
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);
  const regExp = new RegExp(pattern);
  return (runId) => regExp.test(runId);
}

/** What `listPage` gives, of runs that are in memory in their order of creation. */
export function pageOf(runs: readonly DatedRun[], query: PageQuery): DatedRun[] {
  const { status, dueBefore, updatedBefore, newestFirst, after, limit = Infinity } = query;
  const hasPart = hasIdPart(query.idPart);
  const passes = ({ runId, run, updatedAt, labels }: DatedRun): boolean =>
    (query.labels ?? []).every((label) => labels?.includes(label) ?? true) &&
    (status === undefined || run.status === status) &&
    (dueBefore === undefined || isDue(run, dueBefore)) &&
    (updatedBefore === undefined || updatedAt < updatedBefore) &&
    hasPart(runId);

  const ordered = newestFirst ? runs.toReversed() : runs;
  const start = after === undefined ? 0 : ordered.findIndex(({ runId }) => runId === after) + 1;
  if (after !== undefined && start === 0) return [];
  const page: DatedRun[] = [];
  for (const run of ordered.slice(start)) {
    if (passes(run) && page.push(run) === limit) break;
  }
  return page;
}
