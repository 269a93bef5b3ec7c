// Where a step stands. History says how it got there, but may lack a start or the last moments of
// one, so the store's own records have the last word.
import type { Edit } from "../../../core/data/code.js";
import type { ErrorInfo } from "../../../core/data/errors.js";
import { DEFAULT_KIND, type TreeNode } from "../../../core/history/format.js";
import type { Attempt, History, Start } from "../../../core/history/reader.js";
import type { StoredResult, StoredRun, StoredStep } from "../protocol.js";

/** From the most to the least pressing, which is how a parent sums its children up. */
export const STATUSES = [
  "failed",
  "expired",
  "waiting",
  "running",
  "interrupted",
  "answered",
  "queued",
  "aborted",
  "dropped",
  "done",
  "reused",
] as const;

export type Status = (typeof STATUSES)[number];

export interface Step {
  readonly id: string;
  readonly kind: string;
  readonly status: Status;
  readonly error: ErrorInfo | undefined;
  readonly attempts: readonly Attempt[];
  readonly result: StoredResult | undefined;
  /** The attempt that made the saved result, if it is on record. */
  readonly maker: Attempt | undefined;
  /** The number of the start that took its result from the cache, if one did. */
  readonly cachedIn: number | undefined;
  readonly isFinal: boolean;
  /** Its result was put there by `june set`. */
  readonly isCorrected: boolean;
  readonly edited: readonly Edit[] | undefined;
  /** Only an earlier start is known to have reached it. */
  readonly isPast: boolean;
}

/** All that is known of a run. */
export interface Evidence {
  readonly history: History;
  readonly stored: StoredRun;
  readonly isLive: boolean;
}

export const isFinished = ({ status }: Pick<Step, "status">): boolean =>
  status === "done" || status === "reused";

/** Whether history has the run's latest start. */
export function isRecorded({ history, stored }: Omit<Evidence, "isLive">): boolean {
  return (history.starts.at(-1)?.from ?? -1) >= (stored.openedAt ?? 0);
}

export function stepOf(run: Evidence, id: string, node?: TreeNode, stored?: StoredStep): Step {
  const { history, isLive } = run;
  const [, , , inTree, details] = node ?? [];
  const attempts = history.attempts.get(id) ?? [];
  const last = attempts.at(-1);
  const start = history.starts.at(-1);
  const cachedIn = history.cached.get(id);
  const result = stored?.result;
  const maker = result && makerOf(run, attempts, result);
  const ranNow = last !== undefined && (last.waitedUntil ?? last).start === start;
  const lastSeen = Math.max(start?.from ?? 1, last?.from ?? 0, cachedIn ? cachedIn.to + 1 : 0);
  // A start can begin in the very millisecond in which the one before it made a result.
  const isFromEarlier = maker?.end === "done" && maker.start !== start;
  const isRecent = !isFromEarlier && (result?.at ?? 0) >= lastSeen;
  const clues: Clues = {
    kind: details?.kind ?? last?.kind ?? DEFAULT_KIND,
    inTree,
    last,
    cachedIn,
    ranNow,
    isCurrent: isRecorded(run) && (ranNow || history.tree?.start === start?.number),
    hasNewResult: isRecent || (ranNow && maker === last && !last.end),
  };

  const logged = loggedStatus(run, clues);
  // The log of a live start is fresher than what the page has read of the store.
  const isLogOnly = isLive && clues.isCurrent && (ranNow || node !== undefined);
  const isDropped = stored === undefined && hasKeptFailure(run, clues);
  const status = isLogOnly ? logged : isDropped ? "dropped" : storedStatus(logged, clues, stored);
  const error = (isLogOnly ? undefined : stored?.failure) ?? details?.error ?? last?.error;
  const isLogWhole = isRecorded(run) && (isLive || start?.closing !== undefined);
  return {
    id,
    kind: clues.kind,
    status,
    error: status === "failed" ? error : undefined,
    attempts,
    result,
    maker: isLogOnly && status === "done" && ranNow ? last : maker,
    cachedIn: status === "reused" ? cachedIn?.number : undefined,
    isCorrected: result?.isCorrected === true && isFinished({ status }),
    isFinal: stored?.final === true,
    edited: status === "reused" ? details?.edited : undefined,
    isPast: !node && !ranNow && (isLogWhole ? !clues.hasNewResult : stored === undefined),
  };
}

/** What history has on a step. */
interface Clues {
  readonly kind: string;
  readonly inTree: TreeNode[3];
  readonly last: Attempt | undefined;
  readonly cachedIn: Start | undefined;
  /** Whether the latest start on record has run it. */
  readonly ranNow: boolean;
  /** Whether all this is of the run's latest start. */
  readonly isCurrent: boolean;
  /** Whether its saved result is from that start or later, and so none that it has turned down. */
  readonly hasNewResult: boolean;
}

const holdsSteps = (kind: string): boolean => kind === "scope" || kind === "child";

/**
 * Whether the latest start is sure to have left the step's failure in the store: it went on from it
 * to the end, or got it from there. June 0.1, which saved no `openedAt`, kept no failures.
 */
function hasKeptFailure({ history, stored }: Evidence, clues: Clues): boolean {
  const { kind, inTree, last, ranNow, isCurrent } = clues;
  const closing = history.starts.at(-1)?.closing;
  if (!closing || !isCurrent || stored.openedAt === undefined || holdsSteps(kind)) return false;
  return inTree === "failed" && last?.end === "failed" && (closing.status === "done" || !ranNow);
}

/** The log is fresher than the tree, until a start closes and saves its last tree. */
function loggedStatus({ history, isLive }: Evidence, clues: Clues): Status {
  const { kind, inTree, last, cachedIn, ranNow } = clues;
  const start = history.starts.at(-1);
  if (cachedIn && (cachedIn === start || inTree === undefined)) return "reused";
  const inLog = last && (last.end ?? "running");
  const status = (ranNow && !start?.closing ? inLog : (inTree ?? inLog)) ?? "queued";
  const isPast = inTree === undefined && !ranNow;
  if (status === "aborted") {
    // The end of a run aborts its queue, but those steps never began.
    const hasBegun = ranNow || isPast || inLog === "waiting" || holdsSteps(kind);
    return hasBegun ? status : "queued";
  }
  if (status !== "running") return status;
  // Only the tree knows of a step that has given up its slot for the steps inside it.
  if (inTree === "waiting" && isLive && history.tree?.start === start?.number) return "waiting";
  if (isPast) return "interrupted";
  // All that still runs when a run parks is the scopes around its waits.
  if (start?.closing) return "waiting";
  return isLive ? status : "interrupted";
}

function storedStatus(
  logged: Status,
  { kind, inTree, last, isCurrent, hasNewResult }: Clues,
  { result, failure, waits }: Partial<StoredStep> = {},
): Status {
  if (waits?.areAnswered) return "answered";
  if (waits) return (waits.expiresAt ?? Infinity) <= Date.now() ? "expired" : "waiting";
  if (failure) return "failed";
  if (result && (hasNewResult || !isCurrent)) {
    return logged === "reused" && !hasNewResult ? logged : "done";
  }
  // A step that is done with no attempt, such as a backoff, has never had a saved result.
  if (!result && (logged === "reused" || (logged === "done" && last))) return "dropped";
  const isOutdated =
    !isCurrent &&
    inTree !== undefined &&
    !holdsSteps(kind) &&
    ["failed", "waiting"].includes(logged);
  return isOutdated ? "queued" : logged;
}

/** An attempt whose end a crash has lost may have gone on until the next start. */
function makerOf(
  run: Evidence,
  attempts: readonly Attempt[],
  { at }: StoredResult,
): Attempt | undefined {
  // June 0.1 saved no time, and no attempt but the last one that finished can have made its result.
  if (at === 0) {
    const done = attempts.findLast(({ end }) => end === "done");
    return done ?? attempts.findLast(({ end, changed }) => !end && !changed);
  }
  const endOf = ({ start }: Attempt): number =>
    run.history.starts.find(({ number }) => number > start.number)?.from ??
    (isRecorded(run) ? Infinity : (run.stored.openedAt ?? Infinity));
  return attempts.findLast(
    (it) => (it.end ?? "done") === "done" && it.from <= at && at <= (it.to ?? endOf(it)),
  );
}
