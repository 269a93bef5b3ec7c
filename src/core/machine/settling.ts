// When a run ends, and what that does to the steps that are left.
import * as HashSet from "effect/HashSet";
import type { Ending } from "../data/ending.js";
import { LimitExceededError, quote } from "../data/errors.js";
import { rootScope } from "../data/scope.js";
import { type Draft, save } from "./draft.js";
import { failedUnder } from "./failures.js";
import { abort, hasResult } from "./outcomes.js";
import {
  dropPause,
  hasExpired,
  isPoll,
  type StepWait,
  waitsOf,
  withdrawApprovals,
  withdrawWaits,
} from "./pauses.js";
import { forgetFailure, wasSurvived } from "./saved-failures.js";
import { isLive, type LiveStep, type State, stepOf } from "./state.js";
import { isTrial } from "./trial.js";

/** Whether an `Idle` event could change anything now. */
export function awaitsIdle(state: State): boolean {
  return state.phase === "open" && (state.unwinding || hasNothingToDo(state));
}

export function hasNothingToDo({ executing, queued, config }: State): boolean {
  return executing === 0 && (queued === 0 || config.planning);
}

export function idle(draft: Draft, busy: boolean): void {
  const { state } = draft;
  state.unwinding = false;
  state.priority++;
  if (busy || state.phase !== "open" || !hasNothingToDo(state)) return;
  if (HashSet.isEmpty(state.waiting) && !isTrial(state)) end(draft, { status: "done" });
  else if (!staysOpen(draft)) end(draft, { status: "waiting" });
}

function staysOpen({ state, now }: Draft): boolean {
  const { planning, keepOpen, maxSleepMs } = state.config;
  if (planning) return false;
  // However soon a batch is next asked about, it may take a day.
  const isBrief = (wait: StepWait): boolean =>
    wait.record.kind === "sleep" &&
    (isPoll(wait) ? Infinity : (wait.record.wakeAt ?? now) - now) <= maxSleepMs;
  const sleepsBriefly = (id: string): boolean => waitsOf(state, id).some(isBrief);
  return keepOpen || HashSet.some(state.waiting, sleepsBriefly);
}

export function drain(draft: Draft, ending: Ending): void {
  if (draft.state.phase !== "open") return;
  draft.state.phase = "draining";
  draft.state.ending = ending;
}

export function endIfDrained(draft: Draft): void {
  const { phase, executing, ending } = draft.state;
  if (phase === "draining" && executing === 0 && ending) stop(draft, ending);
}

/** Counts toward `maxSteps`, and ends the run if it has gone past. No boundary can catch that. */
export function countTowardLimit(
  draft: Draft,
  counter: "stepCount" | "otherCount",
  what: string,
): boolean {
  const { phase, config } = draft.state;
  if (phase === "ended") return false;
  if (++draft.state[counter] <= config.maxSteps) return true;
  const error = new LimitExceededError(
    `The run went past its limit of ${config.maxSteps} steps, at ${quote(what)}. ` +
      "Look for a loop that never ends, or raise the maxSteps option.",
  );
  end(draft, { status: "failed", error });
  return false;
}

/**
 * Ends the run. One that fails or is aborted withdraws what it asked people to approve, but keeps
 * its deadlines, messages, checkpoints and counts. One that is done keeps nothing that it didn't
 * get to, except of final steps.
 */
export function end(draft: Draft, ending: Ending): void {
  if (ending.status === "done") forgetUnreached(draft);
  if (ending.status === "failed") forgetFatalFailures(draft);
  for (const step of "error" in ending ? unfinishedSteps(draft.state) : []) {
    withdrawApprovals(draft, step.hold.id);
    abort(draft, step);
  }
  stop(draft, ending);
}

/** Ends the run, and changes nothing that it has saved. The steps that wait go on waiting. */
export function stop(draft: Draft, ending: Ending): void {
  draft.state.phase = "ended";
  draft.state.ending = ending;
  for (const step of unfinishedSteps(draft.state)) {
    if (step.status !== "waiting" && step.status !== "delegating") abort(draft, step);
  }
  draft.commands.push({ type: "Settle", ending });
}

function unfinishedSteps({ live, steps }: State): LiveStep[] {
  if (live === 0) return [];
  return Array.from(steps, ([, step]) => step)
    .filter(isLive)
    .filter((step) => !hasResult(step));
}

/** Nothing has followed from a failure that ended the run, so the next start tries its step again. */
function forgetFatalFailures(draft: Draft): void {
  for (const step of failedUnder(draft.state, rootScope)) {
    if (!wasSurvived(draft.state, step)) forgetFailure(draft, step.id);
  }
  if (!draft.state.beganWithBatch || draft.state.config.keepFailures) return;
  // Kept any longer, these could end each start before it has collected its batch.
  for (const [id, { final }] of draft.state.pauses) if (!final) forgetFailure(draft, id);
}

/** The pause of a step that has failed has its failure, its checkpoint or its timeout. */
function forgetUnreached(draft: Draft): void {
  const { state } = draft;
  for (const [id, { final, dropped }] of state.pauses) {
    if (dropped || stepOf(state, id)?.status === "failed" || hasExpired(state, id)) continue;
    if (final) withdrawWaits(draft, id);
    else dropPause(draft, id, "withdrawn");
  }
  for (const [id, { batched }] of state.answers) if (batched) save(draft, "answers", id);
  for (const [name] of state.retries) save(draft, "retries", name);
}
