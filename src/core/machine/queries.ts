// What can be read from a state. The state's own shape is no part of the public API.
import type { StepOutcome, StepStatus } from "../data/step.js";
import { toWait, type Wait } from "../data/wait.js";
import { isFinal } from "./finality.js";
import { listHolders } from "./holders.js";
import { waitsOf } from "./pauses.js";
import type { Hold } from "./protocol.js";
import { isLive, lookup, type SettledStep, type State, stepOf } from "./state.js";

/** The status of step `id`, or undefined while nothing has that id. */
export function statusOf(state: State, id: string): StepStatus | undefined {
  const status = stepOf(state, id)?.status;
  if (status === "yielded" || status === "looking" || status === "following") return "queued";
  if (status === "withheld") return "queued";
  if (status === "delegating") return "waiting";
  return status === "saving" ? "running" : status;
}

/** The outcome of step `id`, if it has one. */
export function outcomeOf(state: State, id: string): StepOutcome | undefined {
  const step = stepOf(state, id);
  if (step === undefined || isLive(step)) return undefined;
  return step.status === "done"
    ? { ok: true, value: step.value }
    : { ok: false, error: step.error };
}

/** The earliest holder of step `id`, while that has no outcome. */
export function firstHolderOf(state: State, id: string): number | undefined {
  const step = stepOf(state, id);
  return isLive(step) ? listHolders(step.holders)[0]?.holder : undefined;
}

/** The waits that steps are held up by now, in the order in which the steps were queued. */
export function pendingWaits(state: State): Wait[] {
  const attemptOf = (id: string): number => stepOf(state, id)?.attempt ?? 0;
  return Array.from(state.waiting)
    .toSorted((a, b) => attemptOf(a) - attemptOf(b))
    .flatMap((stepId) => waitsOf(state, stepId))
    .flatMap(({ id, record, answer }) => (answer ? [] : [toWait(id, record)]));
}

/** Whether a step is held up by this wait now. */
export function isAwaited(state: State, waitId: string): boolean {
  const wait = lookup(state.waits, waitId);
  return wait?.status === "open" && stepOf(state, wait.stepId)?.status === "waiting";
}

/** The steps that have an outcome, in the order in which they were queued or reused. */
export function settledSteps(state: State): SettledStep[] {
  return Array.from(state.steps, ([, step]) => step)
    .filter((step): step is SettledStep => !isLive(step))
    .toSorted((a, b) => a.attempt - b.attempt);
}

/**
 * Whether a child was begun as a run of its own, since only then does its step pause or save a
 * result. It stays one wherever its parent is resumed, or its steps would be paid for again.
 */
export function wasDetached(state: State, hold: Hold): boolean {
  const before = lookup(state.pauses, hold.id) ?? hold.saved?.key;
  return before !== undefined && (before.cacheKey === hold.key.cacheKey || isFinal(state, hold));
}
