import * as HashMap from "effect/HashMap";
import * as HashSet from "effect/HashSet";
import type { RunEvent } from "../data/events.js";
import type { ScopeNode } from "../data/scope.js";
import { change, type Tables } from "../data/snapshot.js";
import type { AttemptRef, Command, Hold, MachineCommand } from "./protocol.js";
import {
  isLive,
  type LiveStep,
  type Scope,
  scopeOf,
  type State,
  type Step,
  stepOf,
  type Ticket,
  type Unfinished,
} from "./state.js";

/**
 * One transition in progress. `state` is a shallow copy of the old state, whose fields the rules
 * replace with new immutable values. Only the steps of an `editableCopy` change in place.
 */
export interface Draft {
  readonly state: { -readonly [Field in keyof State]: State[Field] };
  readonly commands: MachineCommand[];
  /** The tickets that it has issued, which join the queue together. */
  readonly tickets: Ticket[];
  readonly now: number;
}

/** The fields are spelt out since V8 copies a copy of a spread slowly, at a tenth of a step's cost. */
export function newDraft(from: State, now: number): Draft {
  const state: Draft["state"] = {
    config: from.config,
    beganWithBatch: from.beganWithBatch,
    phase: from.phase,
    ending: from.ending,
    steps: from.steps,
    live: from.live,
    queued: from.queued,
    executing: from.executing,
    waiting: from.waiting,
    aborted: from.aborted,
    scopes: from.scopes,
    retryNames: from.retryNames,
    unwinding: from.unwinding,
    queue: from.queue,
    slots: from.slots,
    priority: from.priority,
    pauses: from.pauses,
    waits: from.waits,
    answers: from.answers,
    retries: from.retries,
    lastAttempt: from.lastAttempt,
    lastStarted: from.lastStarted,
    stepCount: from.stepCount,
    otherCount: from.otherCount,
    callsTried: from.callsTried,
  };
  return { state, commands: [], tickets: [], now };
}

/** Replaces step `id`, keeping the run's counts in line. Every change to a step comes through here. */
export function putStep(draft: Draft, id: string, before: Step | undefined, after?: Step): void {
  const { state } = draft;
  state.steps = withEntry(state.steps, id, after);
  state.live += Number(isLive(after)) - Number(isLive(before));
  state.queued += Number(isQueued(after)) - Number(isQueued(before));
  state.executing += Number(isExecuting(after)) - Number(isExecuting(before));
  if (after?.status === "waiting") state.waiting = HashSet.add(state.waiting, id);
  else if (before?.status === "waiting") state.waiting = HashSet.remove(state.waiting, id);
}

function isQueued(step: Step | undefined): boolean {
  return step?.status === "queued" || step?.status === "yielded" || step?.status === "following";
}

/** A running scope only waits for the steps inside it, and those count for themselves. */
function isExecuting(step: Step | undefined): boolean {
  return (
    step?.status === "looking" ||
    step?.status === "saving" ||
    (step?.status === "running" && step.hold.mode !== "scope")
  );
}

/** Changes some fields of a live step, and gives the new step. */
export function update(draft: Draft, step: LiveStep, fields: Partial<LiveStep>): LiveStep {
  const after = { ...step, ...fields };
  putStep(draft, step.hold.id, step, after);
  return after;
}

/** The step that `ref` names, unless that attempt is over. */
export function current(draft: Draft, ref: AttemptRef): LiveStep | undefined {
  const step = stepOf(draft.state, ref.id);
  return isLive(step) && step.attempt === ref.attempt ? step : undefined;
}

/** Changes some fields of a scope. One of which nothing is left to know is forgotten. */
export function updateScope({ state }: Draft, node: ScopeNode, fields: Scope): void {
  const scope = { ...scopeOf(state, node), ...fields };
  const isEmpty = Object.values(scope).every((field) => field === undefined);
  state.scopes = withEntry(state.scopes, node.id, isEmpty ? undefined : scope);
}

/** Sets or deletes a record, in the state and in the store. */
export function save<T extends keyof Unfinished>(
  draft: Draft,
  table: T,
  id: string,
  record?: Tables[T],
): void {
  const tables: Record<T, HashMap.HashMap<string, unknown>> = draft.state;
  tables[table] = withEntry(tables[table], id, record);
  draft.commands.push({ type: "Save", change: change(table, id, record) });
}

function withEntry<K, V>(
  map: HashMap.HashMap<K, V>,
  key: K,
  value: V | undefined,
): HashMap.HashMap<K, V> {
  return value === undefined ? HashMap.remove(map, key) : HashMap.set(map, key, value);
}

/** Holds the step back until all that has been saved so far is on disk. */
export function confirm(draft: Draft, step: LiveStep, next: LiveStep["next"]): void {
  update(draft, step, { status: "saving", next });
  draft.commands.push({ type: "Confirm", id: step.hold.id, attempt: step.attempt });
}

export function emit(draft: Draft, event: RunEvent): void {
  draft.commands.push({ type: "Emit", event });
}

/** Emits an event about a step. Steps that aren't saved are a driver's own business, and make none. */
export function announce(draft: Draft, step: LiveStep, event: RunEvent): void {
  if (step.hold.keptFor === undefined) emit(draft, event);
}

/** Once the run is ending its driver hears no more, so that no boundary acts on that. */
export function tellDriver(draft: Draft, command: Command<"Notify" | "Enter" | "GiveUp">): void {
  if (draft.state.phase !== "open") return;
  const isFailure = command.type === "Notify" ? !command.outcome.ok : command.type === "GiveUp";
  draft.state.unwinding ||= isFailure;
  draft.commands.push(command);
}

/** A step that `hold` is the first to ask for. It is not in the state yet. */
export function newStep(hold: Hold, final: boolean): LiveStep {
  return {
    status: "queued",
    hold,
    final,
    holders: hold,
    attempt: 0,
    priority: 0,
    caps: undefined,
    cache: undefined,
    next: undefined,
  };
}
