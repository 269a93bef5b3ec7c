// What becomes of a step that is asked for: it takes over what an earlier start left, or it runs.
import * as HashMap from "effect/HashMap";
import * as HashSet from "effect/HashSet";
import { editsSince, isEdited } from "../data/code.js";
import { errorInfo } from "../data/errors.js";
import type { RunReason } from "../data/events.js";
import { type SavedFailure, toReplayedError } from "../data/failure.js";
import { changedParts } from "../data/key.js";
import type { WaitRecord } from "../data/wait.js";
import { announce, type Draft, emit, newStep, putStep } from "./draft.js";
import { noteFailure } from "./failures.js";
import { isFinal, ownFailure, ownPause } from "./finality.js";
import { listHolders } from "./holders.js";
import { look } from "./lookups.js";
import { notify } from "./outcomes.js";
import { dropPause, isPoll, waitsOf } from "./pauses.js";
import type { Hold } from "./protocol.js";
import { forgetFailure } from "./saved-failures.js";
import { enqueue } from "./slots.js";
import { type DoneStep, type LiveStep, lookup, type State } from "./state.js";
import { beginWaiting } from "./waiting.js";

export function create(draft: Draft, hold: Hold): void {
  const final = isFinal(draft.state, hold);
  const reason = whyRun(draft, hold, final);
  if (reason === undefined && !isCorrected(hold) && (final || !hold.reparses)) {
    const done = reuse(draft, hold, final, hold.saved?.value);
    putStep(draft, hold.id, undefined, done);
    return notify(draft, hold.holder, { ok: true, value: done.value });
  }
  const step = newStep(hold, final);
  if (reason) makeAnew(draft, undefined, step, reason);
  else look(draft, undefined, withNewAttempt(draft, step), { how: "reparse" });
}

/**
 * Whether a driver may get ahead of its claims. A plan lists steps in the order in which they are
 * reached, and a failure that is replayed must stop what is beside it before that gets any further.
 * Any wait with a deadline may have become such a failure since the run was parked.
 */
export function allowsPreviews({ config, pauses, waits }: State): boolean {
  if (config.planning || HashMap.some(pauses, ({ failure }) => failure !== undefined)) return false;
  return !HashMap.some(waits, mayTimeOut);
}

function mayTimeOut({ kind, status, wakeAt }: WaitRecord): boolean {
  return status === "expired" || (kind !== "sleep" && wakeAt !== undefined);
}

/** Whether {@link create} would reuse the saved result as it is, at any time from now on. */
export function isSureToReuse(state: State, hold: Hold): boolean {
  if (hold.reparses || isCorrected(hold) || hold.maxAgeMs !== undefined) return false;
  return whyRun({ state, now: 0 }, hold, isFinal(state, hold)) === undefined;
}

/** A correction is checked whenever it is reached. Neither age nor edited code replaces it. */
function isCorrected({ saved }: Hold): boolean {
  return saved?.correction !== undefined;
}

/** Why the result that the run has saved under this id won't do. Undefined if it will. */
function whyRun(
  { state, now }: Pick<Draft, "state" | "now">,
  hold: Hold,
  final: boolean,
): RunReason | undefined {
  const { saved, key, keptFor, maxAgeMs, code } = hold;
  const corrected = isCorrected(hold);
  if (saved === undefined) return { reason: "new" };
  if (final && !keptFor) return undefined;
  if (keptFor || saved.key.cacheKey !== key.cacheKey) {
    return {
      reason: "changed",
      changed: changedParts(saved.key, key),
      ...(corrected && { corrected }),
    };
  }
  if (corrected) return undefined;
  if (maxAgeMs !== undefined && (saved.at ?? -Infinity) <= now - maxAgeMs) {
    return { reason: "expired" };
  }
  return state.config.rerunEdited && isEdited(saved.code, code) ? { reason: "edited" } : undefined;
}

/** Announces that a step is done without running, with a value of its run's or of the cache's. */
export function reuse(
  draft: Draft,
  hold: Hold,
  final: boolean,
  value: unknown,
  from?: "cache",
): DoneStep {
  const { id, key, kind, saved, code } = hold;
  dropPause(draft, id, "withdrawn");
  const edited = final || from ? undefined : editsSince(saved?.code, code);
  emit(draft, {
    type: "step.reused",
    at: draft.now,
    id,
    kind,
    ...(from && { from }),
    ...(edited && { edited }),
  });
  return { status: "done", id, key, attempt: ++draft.state.lastAttempt, value };
}

/**
 * A step that has no result in its run gets its saved failure, goes on from its pause, looks in the
 * cache, or is queued. It takes the place of `before`.
 */
export function makeAnew(
  draft: Draft,
  before: LiveStep | undefined,
  step: LiveStep,
  why: RunReason,
): void {
  const { state } = draft;
  const { id, tools = [], cached } = step.hold;
  const failure = ownFailure(state, step);
  if (failure && (step.final || state.config.keepFailures || state.beganWithBatch)) {
    return replay(draft, before, step, failure);
  }

  const dropped = lookup(state.pauses, id)?.dropped;
  forgetFailure(draft, id);
  const goesOn = goesOnFromPause(state, step);
  // A step that goes on from its pause keeps its tools' results.
  const warning = !goesOn && tools.length > 0 && { tools };
  const reason = { ...(failure ? { reason: "failed" as const } : why), ...warning };
  const looks = !goesOn && cached === true && !step.final && state.config.cacheMode !== undefined;
  state.aborted = HashSet.remove(state.aborted, id);
  if (!looks) announceQueued(draft, step, reason);
  if (goesOn) {
    return goOn(draft, before, step);
  }
  // The mark of a drop stays until the look has evicted what was dropped.
  if (!(looks && dropped)) dropPause(draft, id, "withdrawn");
  if (!looks) return enqueue(draft, before, step);
  const cache = { shares: state.config.cacheMode !== "read", dropped: dropped === true };
  look(draft, before, { ...withNewAttempt(draft, step), cache }, { how: "read", reason });
}

function goOn(draft: Draft, before: LiveStep | undefined, step: LiveStep): void {
  const { state } = draft;
  const { id, cached } = step.hold;
  // Each start asks about a batch at once.
  if (waitsOf(state, id).some(isPoll)) return enqueue(draft, before, step);
  const shares =
    lookup(state.pauses, id)?.shares && cached && !step.final && state.config.cacheMode !== "read";
  const cache = shares ? { shares, dropped: false } : undefined;
  const paused = { ...withNewAttempt(draft, step), cache };
  putStep(draft, id, before, paused);
  beginWaiting(draft, paused);
}

export function announceQueued(draft: Draft, step: LiveStep, reason: RunReason): void {
  const { id, kind } = step.hold;
  announce(draft, step, { type: "step.queued", at: draft.now, id, kind, ...reason });
}

export function withNewAttempt({ state }: Draft, step: LiveStep): LiveStep {
  return { ...step, attempt: ++state.lastAttempt };
}

/** Within one start, a step that was aborted runs again from its beginning, unless it asks not to. */
function goesOnFromPause(state: State, step: LiveStep): boolean {
  const pause = ownPause(state, step);
  if (pause === undefined) return false;
  return step.final || pause.lasting === true || !HashSet.has(state.aborted, step.hold.id);
}

function replay(
  draft: Draft,
  before: LiveStep | undefined,
  step: LiveStep,
  failure: SavedFailure,
): void {
  const { id, key } = step.hold;
  const attempt = ++draft.state.lastAttempt;
  const error = toReplayedError(failure);
  const failed = { id, key, attempt, error, lastAttempt: attempt, replayed: true };
  emit(draft, { type: "step.failed", at: draft.now, id, error: errorInfo(error), replayed: true });
  putStep(draft, id, before, { status: "failed", ...failed });
  for (const { holder, scope } of listHolders(step.holders)) {
    noteFailure(draft, failed, scope);
    notify(draft, holder, { ok: false, error });
  }
}
