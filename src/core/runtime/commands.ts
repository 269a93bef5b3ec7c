import type { RunEvent } from "../data/events.js";
import type { MachineCommand } from "../machine/protocol.js";
import type { Meter } from "../ports/meter.js";
import type { Actor } from "./actor.js";
import type { Alarms } from "./alarms.js";
import type { Answers } from "./answers.js";
import type { Attempts } from "./attempts.js";
import type { DriverBoundaries } from "./driver-boundaries.js";
import type { DriverClaims } from "./driver-claims.js";
import type { Observers } from "./observers.js";
import type { OnApproval } from "./on-approval.js";
import type { ProviderBatches } from "./provider-batches.js";
import type { ResultLookups } from "./result-lookups.js";
import type { Storage } from "./storage.js";

/** Those whom commands are for. */
export interface Recipients {
  readonly actor: Pick<Actor, "state" | "ended" | "send">;
  readonly attempts: Attempts;
  readonly lookups: ResultLookups;
  readonly batches: Pick<ProviderBatches, "gather">;
  readonly alarms: Alarms;
  readonly storage: Pick<Storage, "save" | "whenWritten">;
  readonly claims: Pick<DriverClaims, "notify">;
  readonly boundaries: Pick<DriverBoundaries, "notify">;
  readonly answers: Pick<Answers, "watch" | "close">;
  readonly onApproval: OnApproval;
  readonly meter: Pick<Meter, "reused" | "usageOf">;
  readonly observers: Pick<Observers, "isEmpty" | "emit">;
}

/** The machine hears of the end in its order, and until then may command what must no longer happen. */
const VOID_AFTER_END = new Set<MachineCommand["type"]>([
  "Start",
  "Look",
  "Gather",
  "Notify",
  "Enter",
  "GiveUp",
]);

export function carryOut(command: MachineCommand, to: Recipients): void {
  const { actor } = to;
  if (actor.ended && VOID_AFTER_END.has(command.type)) return;
  switch (command.type) {
    case "Start":
      return to.attempts.start(command);
    case "Look":
      return to.lookups.look(command);
    case "Land":
      return to.lookups.land(command);
    case "Gather":
      return to.batches.gather(command);
    case "Proceed":
      return to.attempts.proceed(command);
    case "Abort": {
      const { ending } = actor.state;
      to.alarms.cancel(command);
      to.lookups.abandon(command);
      return to.attempts.abort(command, ending?.status === "aborted" ? ending.error : undefined);
    }
    case "Save":
      return to.storage.save(command.change);
    case "Confirm": {
      const { id, attempt } = command;
      const hurry = actor.state.executing === 1;
      return to.storage.whenWritten(() => actor.send({ type: "Saved", id, attempt }), { hurry });
    }
    case "Alarm":
      return to.alarms.set(command);
    case "Notify":
      return to.claims.notify(command.holder, command.outcome);
    case "Enter":
      return to.boundaries.notify(command.scope, { ok: true, value: undefined });
    case "GiveUp":
      return to.boundaries.notify(command.scope, { ok: false, error: command.error });
    case "Emit":
      return emit(command.event, to);
    case "Settle":
      to.answers.close();
      return to.onApproval.close();
  }
}

function emit(event: RunEvent, { actor, answers, onApproval, meter, observers }: Recipients): void {
  if (event.type === "step.started" && actor.ended) return;
  if (event.type === "step.reused") meter.reused(event.id);
  if (event.type === "wait.requested" && !["sleep", "batch"].includes(event.wait.kind)) {
    answers.watch();
  }
  onApproval.onEvent(event);
  if (observers.isEmpty) return;
  const usage = event.type === "step.finished" && meter.usageOf(event.id);
  observers.emit(usage ? { ...event, usage } : event);
}
