// What a branch of the tree needs. A render makes reads, and the reads of one step share a claim.
import type { ReactElement } from "react";
import type { Key } from "../../core/data/key.js";
import type { ScopeNode } from "../../core/data/scope.js";
import type { StepOutcome } from "../../core/data/step.js";
import type { Outline } from "../../core/data/trace.js";
import type { Claim } from "../../core/ports/driver.js";
import type { Work } from "../../core/ports/work.js";
import type { Completion } from "./completion.js";

/**
 * One child of a June component, inside a Suspense boundary of its own. A component that suspends
 * before it has mounted keeps no state and runs no effect, so its steps are claimed here.
 */
export class Branch {
  readonly parent: Branch | undefined;
  readonly scope: ScopeNode;
  readonly completion: Completion | undefined;
  readonly depth: number;
  /** By id. A claim with an outcome stays, so that every later render here reads the same. */
  readonly claims = new Map<string, BranchClaim[]>();
  /** What the last commit shows, in tree order. Host nodes and mounted reads are among it. */
  content: readonly unknown[] = [];
  mounted = false;
  suspended = false;
  /** The reads that suspended this branch in the last commit that it was part of. */
  suspendedBy: { readonly commit: number; readonly reads: StepRead[] } | undefined;
  /** The elements that `ctx.render` shows beside the boundary, and the way to show a change in them. */
  beside: Set<ReactElement> | undefined;
  rerender: (() => void) | undefined;

  constructor(parent: Branch | undefined, scope: ScopeNode, completion: Completion | undefined) {
    this.parent = parent;
    this.scope = scope;
    this.completion = completion;
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /** Whether React has hidden what is in here, and so won't render it until a step finishes. */
  get hidden(): boolean {
    return this.suspended || (this.parent?.hidden ?? false);
  }

  /** The claim that `read` belongs to, if it has this key. */
  claimFor(read: StepRead, { cacheKey }: Key): BranchClaim | undefined {
    return this.claims.get(read.id)?.find((it) => it.key.cacheKey === cacheKey && it.serves(read));
  }

  /** What a render sees of a step. */
  outcomeFor(read: StepRead): StepOutcome | undefined {
    const claims = this.claims.get(read.id);
    if (claims === undefined) return undefined;
    // While its key is being worked out, a render goes by the id alone, and is checked afterwards:
    // an inline schema would otherwise suspend every render.
    if (read.key === undefined) return (claims.find(hasFailed) ?? claims.at(-1))?.outcome;
    // A key that is new in each render never finds its claim, but must still get the failure.
    const claim = this.claimFor(read, read.key) ?? claims.find(isAwaitedFailure);
    return claim?.outcome ?? claim?.preview;
  }
}

function hasFailed({ outcome }: BranchClaim): boolean {
  return outcome?.ok === false;
}

function isAwaitedFailure(claim: BranchClaim): boolean {
  return hasFailed(claim) && claim.reads.size > 0;
}

/** What a hook or a component asks for. */
export type StepRequest = Pick<StepRead, "type" | "id" | "work" | "role"> &
  Partial<Pick<StepRead, "owner">>;

let lastOrder = 0;

/** One render's need for a step. It counts once React has committed it, mounted or suspended. */
export class StepRead {
  readonly branch: Branch;
  /** Its name in the trace. */
  readonly type: string;
  readonly id: string;
  readonly work: Work<unknown, unknown>;
  /**
   * A hook suspends until there is an outcome. A component stays mounted and has its own node in the
   * tree; a leaf is one with no children, so it has nothing to render when its step finishes.
   */
  readonly role: "hook" | "component" | "leaf";
  /** The same in each render of a mounted `useWorkflow`, whose value is for that component alone. */
  readonly owner: object | undefined;
  /** Counts up as React renders, which within one pass is in tree order. */
  readonly order = ++lastOrder;
  /** Undefined while the key is being worked out. */
  key: Key | undefined;
  /** Why there is no key. */
  keyFailure: StepOutcome | undefined;
  /** The outcome that this render saw. */
  seen: StepOutcome | undefined;
  /** The same, if that was a saved result which nobody had claimed yet. */
  preview: StepOutcome | undefined;
  state: "rendered" | "mounted" | "suspended" | "left" = "rendered";
  /** Renders the component again. */
  wake: (() => void) | undefined;
  claim: BranchClaim | undefined;

  constructor(branch: Branch, { type, id, work, role, owner }: StepRequest) {
    this.branch = branch;
    this.type = type;
    this.id = id;
    this.work = work;
    this.role = role;
    this.owner = owner;
  }

  /** The result that this render saw, if it saw one. */
  get result(): unknown {
    return this.seen?.ok ? this.seen.value : undefined;
  }

  /** Whether its component has something new to render, now that the step has this outcome. */
  isStale(outcome: StepOutcome | undefined): boolean {
    if (outcome === undefined || outcome === this.seen) return false;
    return !outcome.ok || this.role !== "leaf";
  }
}

/** Where a running `useWorkflow` function shows what it renders. */
export interface Outlet {
  /** What the function has done so far. */
  readonly outline: readonly Outline[];
  moveTo(branch: Branch): void;
}

/** A branch's claim on a step. It outlives the renders that read it, so none of them restarts it. */
export class BranchClaim implements Claim {
  readonly branch: Branch;
  readonly id: string;
  readonly key: Key;
  readonly reads = new Set<StepRead>();
  /** The latest read, so that a queued step starts with the latest closure. */
  latest: StepRead;
  /** Set if the work is a `useWorkflow` function that runs for this branch. */
  outlet: Outlet | undefined;
  /** Whether the outcome is one that the run doesn't keep, and mounted components have it. */
  taken = false;
  /** What renders see. It is only set while React is idle. */
  outcome: StepOutcome | undefined;
  /** What they see until then, if one of them has seen it already. */
  preview: StepOutcome | undefined;
  readonly #onOutcome: (claim: BranchClaim, outcome: StepOutcome) => void;

  constructor(
    read: StepRead,
    key: Key,
    onOutcome: (claim: BranchClaim, outcome: StepOutcome) => void,
  ) {
    this.branch = read.branch;
    this.id = read.id;
    this.key = key;
    this.latest = read;
    this.#onOutcome = onOutcome;
  }

  get scope(): ScopeNode {
    return this.branch.scope;
  }

  get work(): Work<unknown, unknown> {
    return this.latest.work;
  }

  add(read: StepRead): void {
    this.reads.add(read);
    this.latest = read;
    this.preview ??= read.preview;
    this.taken ||=
      read.state === "mounted" && read.seen !== undefined && this.work.keptFor === "hold";
    read.claim = this;
  }

  /** A taken outcome is not for a component that mounts later: that one's closure may differ. */
  serves({ seen, owner }: StepRead): boolean {
    if (!this.taken || seen === this.outcome) return true;
    return [...this.reads].some((read) => read.owner === owner);
  }

  notify(outcome: StepOutcome): void {
    // A result that bears out the preview is nothing new to render.
    this.#onOutcome(this, (outcome.ok && this.preview) || outcome);
  }
}
