// The live side of a pause: a step waits without a slot until its answers or its deadline come.
import * as HashMap from "effect/HashMap";
import { WaitTimeoutError } from "../data/errors.js";
import { decodeValue, type Stored } from "../data/value.js";
import {
  type AnswerRecord,
  type Decision,
  firstDeadline,
  isAnswerTo,
  isApproval,
  isOverdue,
  toWait,
  type WaitRecord,
} from "../data/wait.js";
import { endBackoff, isBackoff } from "./backoff.js";
import { emit, type Draft, update } from "./draft.js";
import { ownerOf } from "./holders.js";
import { fail } from "./outcomes.js";
import { closeWait, type StepWait, waitsOf } from "./pauses.js";
import { enqueue, freeSlot } from "./slots.js";
import { type LiveStep, lookup, stepOf } from "./state.js";
import { isTrial } from "./trial.js";

/** Puts a step whose pause is on disk to wait. */
export function beginWaiting(draft: Draft, paused: LiveStep): void {
  freeSlot(draft, paused);
  const step = update(draft, paused, { status: "waiting", caps: undefined, next: undefined });
  const gathers = !draft.state.config.planning && !isTrial(draft.state);
  for (const { id, record, answer } of waitsOf(draft.state, step.hold.id)) {
    if (answer) emitAnswered(draft, id, record, answer);
    else if (!isOverdue(record, draft.now)) {
      emit(draft, { type: "wait.requested", at: draft.now, id, wait: toWait(id, record) });
    }
    if (record.kind === "batch" && !answer && gathers) {
      draft.commands.push({
        type: "Gather",
        id: step.hold.id,
        waitId: id,
        holder: ownerOf(step).holder,
      });
    }
  }
  review(draft, step);
}

/** Takes an answer that has been validated and saved. It may come before its step is held. */
export function answered(draft: Draft, id: string, answer: AnswerRecord): void {
  const { state } = draft;
  const record = lookup(state.waits, id);
  const known = lookup(state.answers, id);
  if (record && (record.status === "answered" || isAnswerTo(record, known))) return;
  state.answers = HashMap.set(state.answers, id, answer);
  if (record?.status !== "open" || !isAnswerTo(record, answer)) return;
  const step = stepOf(state, record.stepId);
  if (step?.status !== "waiting") return;
  emitAnswered(draft, id, record, answer);
  // Its other answers may be right behind this one, and given in time: only the alarm times it out.
  if (waitsOf(state, record.stepId).some(needsAnswer)) return;
  review(draft, step);
}

function emitAnswered(draft: Draft, id: string, record: WaitRecord, answer?: Stored): void {
  const decision = answer && isApproval(record) ? (decodeValue(answer) as Decision) : undefined;
  const by = decision?.by !== undefined && { by: decision.by };
  emit(draft, { type: "wait.answered", at: draft.now, id, wait: toWait(id, record), ...by });
}

function needsAnswer({ record, answer }: StepWait): boolean {
  return record.kind !== "sleep" && answer === undefined;
}

/** Decides whether a waiting step goes on, times out or waits further. An answer beats the clock. */
export function review(draft: Draft, step: LiveStep, time = draft.now): void {
  const ref = { id: step.hold.id, attempt: step.attempt };
  const unanswered = waitsOf(draft.state, ref.id).filter(({ answer }) => !answer);
  const due = unanswered.filter(({ record }) => isOverdue(record, time));
  draft.commands.push({ type: "Abort", ...ref });
  if (due.some(({ record }) => record.kind !== "sleep")) return timeOut(draft, step, unanswered);
  if (due.length === unanswered.length) {
    for (const { id, record } of due) emitAnswered(draft, id, record);
    return isBackoff(step) ? endBackoff(draft, step) : enqueue(draft, step, step);
  }
  const pending = unanswered.filter((wait) => !due.includes(wait));
  const wakeAt = firstDeadline(pending.map(({ record }) => record));
  if (wakeAt !== undefined) draft.commands.push({ type: "Alarm", ...ref, wakeAt });
}

/** The pause stays, with its waits expired, so that a resumed run fails in the same way. */
function timeOut(draft: Draft, step: LiveStep, unanswered: readonly StepWait[]): void {
  for (const wait of unanswered) closeWait(draft, wait, "expired");
  fail(draft, step, new WaitTimeoutError(step.hold.id));
}
