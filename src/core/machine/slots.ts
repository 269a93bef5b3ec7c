// Concurrency. A step takes one of the run's slots and room under every enclosing cap, all at once.
// A ticket that a full cap turns away is kept by that cap, so it costs nothing until there is room.
import type { ScopeNode } from "../data/scope.js";
import { announce, confirm, current, type Draft, putStep, update, updateScope } from "./draft.js";
import { pop, push, pushAll } from "./heap.js";
import { ownerOf } from "./holders.js";
import { look } from "./lookups.js";
import { takeResumePoint } from "./pauses.js";
import type { ResumePoint } from "./protocol.js";
import { type Cap, type LiveStep, scopeOf, type Ticket } from "./state.js";
import { countCall, isWithheld } from "./trial.js";

/** Lines up a new attempt at a step, in place of `before`. One that needs no slot starts at once. */
export function enqueue(draft: Draft, before: LiveStep | undefined, from: LiveStep): void {
  const { state } = draft;
  const { id, mode = "slot" } = from.hold;
  const attempt = ++state.lastAttempt;
  const step: LiveStep = { ...from, status: "queued", attempt, priority: state.priority };
  putStep(draft, id, before, step);
  if (mode === "slot") return issueTicket(draft, step);
  if (mode === "free" && isWithheld(state, step)) return withhold(draft, step);
  const mayStart = state.phase === "open" && (!state.config.planning || mode === "scope");
  if (mayStart) begin(draft, step, undefined);
}

function withhold(draft: Draft, step: LiveStep): void {
  update(draft, step, { status: "withheld" });
}

function issueTicket({ state, tickets }: Draft, { hold, attempt, priority }: LiveStep): void {
  if (!state.config.planning) tickets.push({ id: hold.id, attempt, priority });
}

/** A queued step whose holder has left may come under other caps, so it lines up for them anew. */
export function requeue(draft: Draft, step: LiveStep): void {
  if (step.status === "queued" && (step.hold.mode ?? "slot") === "slot") issueTicket(draft, step);
}

/** Starts queued steps, best first, while the run has slots. */
export function fillSlots(draft: Draft): void {
  const { state, tickets } = draft;
  if (tickets.length > 0) state.queue = pushAll(state.queue, tickets);
  if (state.phase !== "open" || state.unwinding) return;
  while (state.queue !== undefined && state.slots < state.config.concurrency) {
    const ticket = state.queue.top;
    state.queue = pop(state.queue);
    const step = current(draft, ticket);
    if (step?.status === "queued") admit(draft, step, ticket);
    if (ticket.from !== undefined) adjustCap(draft, ticket.from, 0);
  }
}

function admit(draft: Draft, step: LiveStep, ticket: Ticket): void {
  if (isWithheld(draft.state, step)) return withhold(draft, step);
  const caps: ScopeNode[] = [];
  for (let scope: ScopeNode | undefined = ownerOf(step).scope; scope; scope = scope.parent) {
    const { cap } = scopeOf(draft.state, scope);
    if (cap === undefined) continue;
    if (cap.running >= cap.concurrency) {
      return updateScope(draft, scope, { cap: { ...cap, blocked: push(cap.blocked, ticket) } });
    }
    caps.push(scope);
  }
  draft.state.slots++;
  for (const scope of caps) adjustCap(draft, scope, 1);
  countCall(draft, step);
  begin(draft, step, caps);
}

function begin(draft: Draft, queued: LiveStep, caps: LiveStep["caps"]): void {
  const step = update(draft, queued, { status: "running", caps, next: undefined });
  if (queued.next?.type === "proceed") {
    draft.commands.push({ type: "Proceed", id: step.hold.id, attempt: step.attempt });
    return;
  }
  const resume = takeResumePoint(draft, step.hold.id);
  if (resume === undefined && step.cache?.shares) return look(draft, step, step, { how: "claim" });
  // An effect begins only once all that led to it is on disk, so a crash cannot take another path.
  const isEffect = step.final && caps !== undefined;
  if (resume === undefined && !isEffect) start(draft, step, undefined);
  else confirm(draft, step, { type: "start", resume });
}

export function start(draft: Draft, step: LiveStep, resume: ResumePoint | undefined): void {
  const { id, key } = step.hold;
  const { attempt, final } = step;
  const { holder } = ownerOf(step);
  const started = { type: "step.started", at: draft.now, id } as const;
  announce(draft, step, resume ? { ...started, resumed: true as const } : started);
  draft.state.lastStarted = Math.max(draft.state.lastStarted, attempt);
  draft.commands.push({ type: "Start", id, attempt, holder, key, resume, ...(final && { final }) });
}

export function freeSlot(draft: Draft, step: LiveStep): void {
  if (step.caps === undefined) return;
  draft.state.slots--;
  for (const scope of step.caps) adjustCap(draft, scope, -1);
}

/** An attempt that is held up stays alive without a slot, so that it starves nobody. */
export function yieldSlot(draft: Draft, step: LiveStep, status: "yielded" | "delegating"): void {
  freeSlot(draft, step);
  update(draft, step, { status, caps: undefined, next: { type: "proceed" } });
}

/** An attempt that yielded has been paid for in part, so it goes before all that have not begun. */
export function reclaimSlot(draft: Draft, step: LiveStep): void {
  if (step.status !== "yielded" && step.status !== "delegating") return;
  issueTicket(draft, update(draft, step, { status: "queued", priority: Infinity }));
}

export function limit(draft: Draft, scope: ScopeNode, concurrency: number): void {
  const { cap = { running: 0, blocked: undefined } } = scopeOf(draft.state, scope);
  updateScope(draft, scope, { cap: { ...cap, concurrency } });
  adjustCap(draft, scope, 0);
}

/**
 * Changes a cap's count and, if it then has room, lets one ticket back into the run's queue.
 * When that ticket has been looked at, `fillSlots` comes back here for the next.
 */
function adjustCap(draft: Draft, scope: ScopeNode, by: number): void {
  const { state } = draft;
  const { concurrency, running: before, blocked } = scopeOf(state, scope).cap as Cap;
  const running = before + by;
  const unblocks = by <= 0 && running < concurrency && blocked !== undefined;
  if (unblocks) state.queue = push(state.queue, { ...blocked.top, from: scope });
  updateScope(draft, scope, {
    cap: { concurrency, running, blocked: unblocks ? pop(blocked) : blocked },
  });
}
