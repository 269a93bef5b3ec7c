// Why a step or a run stands where it does, in words.
import type { Attempt } from "../../../core/history/reader.js";
import type { ShownRun } from "../protocol.js";
import type { Step } from "./standing.js";
import { attemptBehind } from "./version.js";

/** The kinds of step that every start works out again, and so logs no attempt at. */
const UNLOGGED = new Map([
  ["scope", "It runs the steps under it."],
  ["child", "It runs the steps under it."],
  ["backoff", "It is the pause before a retry."],
]);

const BY_STATUS: Partial<Record<Step["status"], string>> = {
  queued: "It has not started.",
  answered: "It has its answer, and goes on when the run does.",
  expired: "Its deadline has passed, so it fails when the run goes on.",
};

const list = new Intl.ListFormat("en");

export function explain(step: Step): string {
  const { kind, status, attempts, isPast } = step;
  const attempt = attemptBehind(step);
  if (step.isCorrected) {
    const kept = step.isFinal ? "because it is final" : "until its key changes";
    return `Its result was corrected by hand, and is kept ${kept}.`;
  }
  if (status === "reused") return explainReuse(step);
  if (status === "dropped") {
    const saved = attempts.at(-1)?.end === "failed" ? "failure" : "result";
    return `Its ${saved} has been dropped, so it will run again.`;
  }
  if (BY_STATUS[status]) return BY_STATUS[status];
  if (attempt === undefined) return UNLOGGED.get(kind) ?? "No attempt on record has led to this.";
  return `${isPast ? `Last ran in start ${attempt.start.number}. ` : ""}${causeOf(attempt, attempts)}`;
}

function explainReuse({ cachedIn, maker, isFinal, edited }: Step): string {
  const own = maker ? `its result from start ${maker.start.number}` : "a saved result";
  const reuse =
    cachedIn === undefined
      ? `Reused ${own}, because ${isFinal ? "it is final" : "its key has not changed"}.`
      : `Reused a result that start ${cachedIn} took from the cache.`;
  if (edited === undefined) return reuse;
  const edits = list.format(edited.map(({ name, file }) => `${name} in ${file}`));
  return `${reuse} Its code has been edited since${edits && `: ${edits}`}.`;
}

export function causeOf(attempt: Attempt, attempts: readonly Attempt[]): string {
  const before = attempts[attempts.indexOf(attempt) - 1];
  if (attempt.resumed) {
    return `Went on from ${before?.end === "waiting" ? "its wait" : "where it had got to"}.`;
  }
  if (attempt.changed) {
    return `Ran because its ${list.format(attempt.changed)} changed.`;
  }
  if (attempt.reason === "edited") return "Ran because its code was edited.";
  if (attempt.reason === "expired") return "Ran because its saved result was too old.";
  if (before === undefined) return "Ran because nothing was saved under its id.";
  const fates = {
    done: "its saved result was dropped",
    failed: "the attempt before failed",
    aborted: "the attempt before was aborted",
    waiting: "its earlier request was withdrawn",
    lost: "the attempt before was interrupted",
  };
  return `Ran again because ${fates[before.end ?? "lost"]}.`;
}

/** For a run that is waiting, and not due. */
export function explainParking({ key, waitCount, wakeAt }: ShownRun): string {
  return key !== undefined && waitCount === 0 && wakeAt === undefined
    ? `Waiting for its turn at the key "${key}". Runs with one key go one at a time.`
    : "Parked until a wait ends. No process needs to run meanwhile.";
}
