import type { Root } from "../renderer/root.js";
import type { BranchClaims } from "./branch-claims.js";
import type { Branch, StepRead } from "./branch.js";

/**
 * What a pending `useStep` throws. React calls `then` once while rendering, and again while
 * committing if, and only if, this very suspension is what the commit shows.
 */
export class Suspension {
  readonly #read: StepRead;
  readonly #all: Suspensions;

  constructor(read: StepRead, all: Suspensions) {
    this.#read = read;
    this.#all = all;
  }

  then(wake: () => void): void {
    this.#all.heard(this.#read, wake);
  }
}

/** Works out which suspended components are still part of the tree. */
export class Suspensions {
  readonly #root: Root;
  readonly #claims: BranchClaims;
  #commit = 0;
  #committing = false;
  /** Reads under a user's own `<Suspense>`, or in an uncommitted update. No effect says when they go. */
  #loose: StepRead[] = [];
  /** Reads that have suspended a render since React was last idle. */
  #rendered: { read: StepRead; wake: () => void }[] = [];
  #check: "none" | "due" | "under way" = "none";

  constructor(root: Root, claims: BranchClaims) {
    this.#root = root;
    this.#claims = claims;
  }

  /** State that changes during a check may remove a read that has just come back. */
  beforeRender(): void {
    if (this.#root.hasUrgentUpdate) this.#check = "due";
  }

  beforeCommit(): void {
    this.#commit++;
    this.#committing = true;
    if (this.#check === "none") this.#check = "due";
  }

  afterCommit(): void {
    this.#committing = false;
  }

  heard(read: StepRead, wake: () => void): void {
    if (!this.#committing) {
      this.#rendered.push({ read, wake });
      if (this.#check === "none") this.#check = "due";
      return;
    }
    const { branch } = read;
    this.#claims.enter(read, "suspended", wake);
    if (!branch.suspended) return void this.#loose.push(read);
    if (branch.suspendedBy?.commit === this.#commit) {
      return void branch.suspendedBy.reads.push(read);
    }
    this.clear(branch);
    branch.suspendedBy = { commit: this.#commit, reads: [read] };
  }

  /** The branch has been rendered anew, so its earlier suspensions are gone. */
  clear(branch: Branch): void {
    for (const read of branch.suspendedBy?.reads ?? []) this.#claims.leave(read);
    branch.suspendedBy = undefined;
  }

  /**
   * Called when React is idle. After any change, it lets go of the loose reads and gives their wakes:
   * those that are still rendered come back before React is idle again.
   */
  recheck(): (() => void)[] {
    if (this.#check === "none") return [];
    const uncommitted = this.#root.hasUncommittedUpdate
      ? this.#rendered.filter(({ read }) => read.state === "rendered" && read.branch.mounted)
      : [];
    this.#rendered = [];
    if (this.#check !== "due") {
      for (const { read, wake } of uncommitted) this.#claims.enter(read, "suspended", wake);
      this.#loose.push(...uncommitted.map(({ read }) => read));
      this.#check = "none";
      return [];
    }
    const wakes = uncommitted.map(({ wake }) => wake);
    this.#loose = this.#loose.filter((read) => {
      if (read.branch.mounted && read.branch.hidden) return true;
      if (read.branch.mounted && read.wake) wakes.push(read.wake);
      this.#claims.leave(read);
      return false;
    });
    this.#check = wakes.length > 0 ? "under way" : "none";
    return wakes;
  }
}
