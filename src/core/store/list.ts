import { childRunIdOf } from "../data/child-link.js";
import { quote, RunNotFoundError } from "../data/errors.js";
import type { Row } from "../data/snapshot.js";
import { hasTags } from "../data/tags.js";
import { decodeValue } from "../data/value.js";
import { isDue, isListed, toWait, type Wait } from "../data/wait.js";
import type { ListedRun } from "../ports/store-backend.js";
import type { RunFilter, RunSummary } from "../ports/store.js";
import { type Gateway, NO_ROWS } from "./gateway.js";
import { labels } from "./labels.js";
import { hasIdPart } from "./page.js";
import { byId, waitsOf } from "./rows.js";
import { type CheckedFilter, checkFilter } from "./run-filter.js";
import type { Run } from "./runs.js";

const WAITS = { tables: ["waits", "answers"] } as const;

/** The runs that pass the filter. It locks nothing, so it gets in nobody's way. */
export async function listRuns(gateway: Gateway, given: RunFilter): Promise<RunSummary[]> {
  const filter = checkFilter(given);
  const summaries: RunSummary[] = [];
  const hasPart = hasIdPart(filter.idPart);
  for await (const candidate of candidates(gateway, filter)) {
    if (!hasPart(candidate.runId)) continue;
    const summary = await inspect(gateway, candidate);
    if (summary === undefined || !passes(summary, filter)) continue;
    summaries.push({ ...summary, waiting: await withChildren(gateway, summary.waiting) });
    if (summaries.length === filter.limit) break;
  }
  return summaries;
}

/**
 * The runs that may pass, in order. A backend cannot tell a running one from an interrupted one, so
 * filling a page may take more than `limit` of them.
 */
async function* candidates(gateway: Gateway, filter: CheckedFilter): AsyncIterable<ListedRun<Run>> {
  const { runId, after, tags, ...query } = filter;
  if (runId !== undefined && after === undefined) {
    yield* (await gateway.read(runId, WAITS, ({ run, rows }) => [{ runId, run, rows }])) ?? [];
    return;
  }
  // Only a waiting run is ever due, and saying so lets a backend use its index.
  const wanted = query.status ?? (query.dueBefore === undefined ? undefined : "waiting");
  const status = wanted === "interrupted" ? "running" : wanted;
  const seen = new Set<string>();
  // Each round starts from the same run, since the last of the round before may be gone by now.
  for (let { limit } = query; ; limit *= 4) {
    const listed = await gateway.list({
      ...query,
      labels: labels.tags(tags),
      status,
      after,
      limit,
    });
    if (listed.length === 0 && after !== undefined) await checkExists(gateway, after);
    yield* listed.filter((it) => !seen.has(it.runId));
    if (limit === undefined || listed.length < limit) return;
    for (const it of listed) seen.add(it.runId);
  }
}

/** An empty page would pass for the end of the list. */
async function checkExists(gateway: Gateway, after: string): Promise<void> {
  if (await gateway.read(after, NO_ROWS, () => true)) return;
  throw new RunNotFoundError(
    `The store has no run ${quote(after)}, so it cannot list those after it. ` +
      "Give the id of a run that is still there, or start from the first page.",
  );
}

function passes(run: RunSummary, filter: CheckedFilter): boolean {
  const { runId, status, tags, dueBefore, updatedBefore } = filter;
  return (
    (runId === undefined || run.runId === runId) &&
    (status === undefined || run.status === status) &&
    (tags === undefined || hasTags(run.tags, tags)) &&
    (dueBefore === undefined || isDue(run, dueBefore)) &&
    (updatedBefore === undefined || run.updatedAt < updatedBefore)
  );
}

/** After the wait for a child run come that run's own, with ids under the parent's step. */
async function withChildren(gateway: Gateway, waits: readonly Wait[]): Promise<Wait[]> {
  const expand = async (wait: Wait): Promise<Wait[]> => {
    if (wait.kind !== "child") return [wait];
    const [child] = await listRuns(gateway, { runId: childRunIdOf(wait.id) });
    const prefix = `${wait.stepId}/`;
    const inner = child?.waiting ?? [];
    return [
      wait,
      ...inner.map((it) => ({ ...it, id: prefix + it.id, stepId: prefix + it.stepId })),
    ];
  };
  return (await Promise.all(waits.map(expand))).flat();
}

async function inspect(
  gateway: Gateway,
  { runId, run: listed, rows: known }: ListedRun<Run>,
): Promise<RunSummary | undefined> {
  if (listed.isBookmark) return undefined;
  if (listed.status === "done") return summarize(runId, listed, [], false);
  const unlocked = listed.epoch !== null && !(await gateway.isLocked(listed.epoch));
  if (known && !unlocked) return summarize(runId, listed, known, false);
  // A holder clears its epoch before it unlocks, so only a dead one's is still there after that.
  return gateway.read(runId, WAITS, ({ run, rows }) =>
    summarize(runId, run, rows, unlocked && run.epoch === listed.epoch),
  );
}

function summarize(
  runId: string,
  run: Run,
  rows: readonly Row[],
  interrupted: boolean,
): RunSummary {
  const { status, wakeAt, error, key, tags, createdAt, updatedAt } = run;
  const parkedOn = run.parkedOn && new Set(run.parkedOn);
  const waiting = waitsOf(rows)
    .filter(
      ({ id, wait, answered }) =>
        wait.status === "open" && isListed(wait) && !answered && (parkedOn?.has(id) ?? true),
    )
    .toSorted(byId)
    .map(({ id, wait }) => toWait(id, wait));
  return {
    runId,
    status: interrupted ? "interrupted" : status,
    input: decodeValue(run.input),
    waiting,
    ...(status === "waiting" && wakeAt !== null && { wakeAt }),
    ...(error !== undefined && { error }),
    ...(key !== undefined && { key }),
    ...(tags !== undefined && { tags }),
    createdAt,
    updatedAt,
  };
}
