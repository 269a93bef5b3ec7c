import { closeBatch, openBatch } from "./batches.js";
import { confirm, current, type Draft, newDraft, update } from "./draft.js";
import { looked } from "./findings.js";
import { reconcile } from "./identity.js";
import { land, landForBatch } from "./lookups.js";
import { fail, finish, saveResult } from "./outcomes.js";
import { isForBatch, savePause } from "./pauses.js";
import type { AttemptMessage, MachineCommand, MachineEvent, Message } from "./protocol.js";
import { caught, closeRetry, openRetry, resetCount } from "./retries.js";
import { saveFailure } from "./saved-failures.js";
import { drain, end, endIfDrained, idle, stop } from "./settling.js";
import { fillSlots, limit, reclaimSlot, start, yieldSlot } from "./slots.js";
import type { LiveStep, State } from "./state.js";
import { answered, beginWaiting, review } from "./waiting.js";

/** The state after an event, and what must be done about it. */
export interface Transition<S = State> {
  readonly state: S;
  readonly commands: readonly MachineCommand[];
}

/** Decides everything about a run. It reads no clock, does no I/O, and leaves `state` as it is. */
export function transition(state: State, event: MachineEvent): Transition {
  return transitionAt(state, event, event.at);
}

/** {@link transition}, for a caller that has the time apart from the message. */
export function transitionAt(state: State, message: Message, now: number): Transition {
  // After the end, all that can still happen is that a result reaches the disk.
  if (state.phase === "ended" && message.type !== "Saved") return { state, commands: [] };
  const draft = newDraft(state, now);
  apply(draft, message);
  fillSlots(draft);
  endIfDrained(draft);
  return { state: draft.state, commands: draft.commands };
}

function apply(draft: Draft, event: Message): void {
  switch (event.type) {
    case "Reconcile":
      return reconcile(draft, event);
    case "Limit":
      return limit(draft, event.scope, event.concurrency);
    case "Idle":
      return idle(draft, event.busy);
    case "Opened":
      return openRetry(draft, event.scope, event.id, event.begun === true);
    case "Caught":
      return caught(draft, event.scope, event.error, event.terms);
    case "Completed":
      return resetCount(draft, event.scope);
    case "Closed":
      return closeRetry(draft, event.scope);
    case "Answered":
      return answered(draft, event.id, event.answer);
    case "Batched":
      return openBatch(draft, event.id, event.state);
    case "Collected":
      return closeBatch(draft, event.id, event.answers);
    case "Drain":
      return drain(draft, event.ending);
    case "End":
      return end(draft, event.ending);
    case "Interrupted":
      return stop(draft, { status: "failed", error: event.error });
    case "Found":
    case "Missed":
    case "Preceded": {
      const step = current(draft, event);
      return step?.next?.type === "look" ? looked(draft, step, step.next, event) : undefined;
    }
    default: {
      const step = current(draft, event);
      if (step !== undefined && expects(step, event)) advance(draft, step, event);
    }
  }
}

/** An event about an attempt is stale, and dropped, unless the step is where the event left it. */
function expects({ status, next }: LiveStep, { type }: AttemptMessage): boolean {
  if (type === "Saved") return status === "saving";
  if (type === "Woke") return status === "waiting";
  if (next?.type === "look") return type === "Failed";
  // An attempt that has yielded its slot can still fail or time out.
  return status === "running" || next?.type === "proceed";
}

function advance(draft: Draft, step: LiveStep, event: AttemptMessage): void {
  switch (event.type) {
    case "Succeeded":
      return saveResult(draft, land(draft, step, event.entry), event.value, event.entry);
    case "Failed":
      saveFailure(draft, step, event);
      return fail(draft, land(draft, step), event.error);
    case "Paused":
      savePause(draft, step, event);
      return confirm(draft, (isForBatch(event) ? landForBatch : land)(draft, step), {
        type: "wait",
      });
    case "Checkpointed":
      return savePause(draft, step, { ...event, waits: [] });
    case "Yielded":
      if (!event.delegating) return yieldSlot(draft, step, "yielded");
      return yieldSlot(draft, event.keepsFlight ? step : land(draft, step), "delegating");
    case "Reclaimed":
      return reclaimSlot(draft, step);
    case "Saved":
      return saved(draft, step);
    case "Woke":
      return review(draft, step, Math.max(draft.now, event.wakeAt ?? draft.now));
  }
}

function saved(draft: Draft, step: LiveStep): void {
  const { next } = step;
  if (next?.type === "finish") finish(draft, step, next.value);
  else if (next?.type !== "start") beginWaiting(draft, step);
  else start(draft, update(draft, step, { status: "running", next: undefined }), next.resume);
}
