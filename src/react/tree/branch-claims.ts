import type { Key } from "../../core/data/key.js";
import type { ScopeNode } from "../../core/data/scope.js";
import type { StepOutcome } from "../../core/data/step.js";
import type { Runtime, ScopeChange } from "../../core/ports/driver.js";
import { BranchClaim, type Outlet, type StepRead } from "./branch.js";
import type { Arrival } from "./outcome-queue.js";

/** The key of a claim whose real key could not be worked out. The machine never sees it. */
const NO_KEY: Key = { cacheKey: "\0" };

/**
 * Turns the reads that come and go with each commit into claims. Commits are compared only when React
 * is idle: on the way there, a step that only moves may seem to be gone.
 */
export class BranchClaims {
  /** How many claims have no outcome yet. */
  pending = 0;
  /** The ids whose keys have been worked out once, so that their `<Step>`s needn't suspend again. */
  readonly keyed = new Set<string>();
  #entered: StepRead[] = [];
  #left: StepRead[] = [];
  /** What the runtime has yet to hear of. */
  readonly #created: BranchClaim[] = [];
  readonly #dropped: BranchClaim[] = [];
  readonly #retried: ScopeNode[] = [];
  readonly #reports: ScopeChange[] = [];
  /** By id: the claims on each `useWorkflow` that has not returned. */
  readonly #onWorkflows = new Map<string, Set<BranchClaim>>();
  readonly #onOutcome: (claim: BranchClaim, outcome: StepOutcome) => void;

  constructor(onOutcome: (claim: BranchClaim, outcome: StepOutcome) => void) {
    this.#onOutcome = onOutcome;
  }

  enter(read: StepRead, state: "mounted" | "suspended", wake: () => void): void {
    read.state = state;
    read.wake = wake;
    this.#entered.push(read);
  }

  leave(read: StepRead): void {
    read.state = "left";
    read.wake = undefined;
    if (read.claim) this.#left.push(read);
  }

  /** Has a catch boundary retried, together with the next changes of claims. */
  retry(boundary: ScopeNode): void {
    this.#retried.push(boundary);
  }

  /** Has `change` reported right after the next changes of claims. */
  report(change: ScopeChange): void {
    this.#reports.push(change);
  }

  /** Brings the claims up to date with the commits. Gives the reads that have something new to render. */
  compare(): StepRead[] {
    if (this.#entered.length + this.#left.length === 0) return [];
    const stale = this.#entered.filter((read) => read.state !== "left" && this.#attach(read));
    for (const read of this.#left) this.#detach(read);
    this.#entered = [];
    this.#left = [];
    return stale;
  }

  /** Sends what has changed, and gives whether anything had. A claim that is early is kept for later. */
  sendTo(runtime: Runtime): boolean {
    const hold = this.#takeDue();
    const release = this.#dropped.splice(0);
    const retry = this.#retried.splice(0);
    const reports = this.#reports.splice(0);
    const hasChanges = hold.length + release.length + retry.length > 0;
    if (hasChanges) runtime.reconcile({ hold, release, retry });
    for (const report of reports) runtime.report(report);
    return hasChanges || reports.length > 0;
  }

  #takeDue(): BranchClaim[] {
    const due: BranchClaim[] = [];
    for (const claim of this.#created.splice(0)) {
      if (claim.reads.size === 0) continue;
      (claim.branch.completion?.isEarly ? this.#created : due).push(claim);
    }
    return due.length > 1 ? due.toSorted(inAskingOrder) : due;
  }

  /** Lets renders see these outcomes. Gives the reads that must be rendered again. */
  settle(outcomes: readonly Arrival[]): StepRead[] {
    const stale: StepRead[] = [];
    for (const { claim, outcome } of outcomes) {
      if (claim.reads.size === 0) continue;
      claim.outcome = outcome;
      this.#count(claim, -1);
      for (const read of claim.reads) if (read.isStale(outcome)) stale.push(read);
    }
    return stale;
  }

  /** Gives whether the read must be rendered again. */
  #attach(read: StepRead): boolean {
    const { branch, key = NO_KEY } = read;
    const claim = branch.claimFor(read, key) ?? this.#create(read, key);
    if (claim.reads.size === 0) branch.completion?.touch();
    claim.add(read);
    if (read.state !== "suspended" || read.role === "hook") return read.isStale(claim.outcome);
    this.keyed.add(read.id);
    return true;
  }

  #create(read: StepRead, key: Key): BranchClaim {
    const { branch, id } = read;
    const claim = new BranchClaim(read, key, this.#onOutcome);
    const others = branch.claims.get(id);
    branch.claims.set(id, others ? [...others, claim] : [claim]);
    claim.outcome = read.keyFailure;
    if (claim.outcome === undefined) {
      this.#count(claim, 1);
      this.#created.push(claim);
    }
    return claim;
  }

  #detach(read: StepRead): void {
    const { claim, branch, id } = read;
    if (!claim?.reads.delete(read) || claim.reads.size > 0) return;
    branch.completion?.touch();
    if (claim.outcome && !claim.taken) return;
    branch.claims.set(id, branch.claims.get(id)?.filter((other) => other !== claim) ?? []);
    if (claim.outcome) return;
    this.#count(claim, -1);
    this.#dropped.push(claim);
    if (claim.outlet) this.#handOver(claim, claim.outlet);
  }

  /** A function that others still claim goes on, and needs a branch that is still there. */
  #handOver({ id, key }: BranchClaim, outlet: Outlet): void {
    for (const heir of this.#onWorkflows.get(id) ?? []) {
      if (heir.key.cacheKey !== key.cacheKey) continue;
      heir.outlet = outlet;
      return outlet.moveTo(heir.branch);
    }
  }

  #count(claim: BranchClaim, by: number): void {
    this.pending += by;
    claim.branch.completion?.count(by);
    if (claim.work.kind !== "scope") return;
    const claims = this.#onWorkflows.get(claim.id) ?? new Set();
    if (by > 0) this.#onWorkflows.set(claim.id, claims.add(claim));
    else if (claims.delete(claim) && claims.size === 0) this.#onWorkflows.delete(claim.id);
  }
}

/** A step that was previewed must keep its id, so those go first. */
function inAskingOrder(a: BranchClaim, b: BranchClaim): number {
  return Number(!a.preview) - Number(!b.preview) || inRenderOrder(a, b);
}

export function inRenderOrder(a: BranchClaim, b: BranchClaim): number {
  return a.latest.order - b.latest.order;
}
