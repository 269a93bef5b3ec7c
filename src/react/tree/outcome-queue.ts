import type { StepOutcome } from "../../core/data/step.js";
import type { BranchClaim } from "./branch.js";

/** The most results in one render, which keeps its commit from blocking the event loop. */
const MAX_BATCH = 512;
/** A commit in a long plain list goes over all of it, so it may as well take this share of its results. */
const SHARE_OF_LIST = 1 / 16;
/** With more steps than this still to finish, results are held back. A chain needs each at once. */
const FAN_OUT = 100;
/** For how many times the last render's duration. */
const PATIENCE = 10;
const MAX_DELAY_MS = 500;

/** An outcome that has come for a claim. */
export interface Arrival {
  readonly claim: BranchClaim;
  readonly outcome: StepOutcome;
}

/**
 * The outcomes that no render has seen yet. Each commit walks all the siblings of what changed, so
 * one commit per result is quadratic in a long plain list. Holding results back for a multiple of
 * the last render's duration keeps that walk a small, fixed share of the run's time.
 */
export class OutcomeQueue {
  readonly #queued: Arrival[] = [];
  #hasFailure = false;
  #renderBegan: number | undefined;
  #notBefore = 0;
  #maxBatch = MAX_BATCH;

  get isEmpty(): boolean {
    return this.#queued.length === 0;
  }

  add(claim: BranchClaim, outcome: StepOutcome): void {
    this.#queued.push({ claim, outcome });
    this.#hasFailure ||= !outcome.ok;
  }

  /** A commit has gone over a branch with this much content. */
  noteWidth(width: number): void {
    this.#maxBatch = Math.max(this.#maxBatch, Math.ceil(width * SHARE_OF_LIST));
  }

  /** How much longer to hold them back, when `pending` claims, theirs included, have no outcome. */
  delayMs(pending: number): number {
    const { length } = this.#queued;
    const canWait = pending - length > FAN_OUT && !this.#hasFailure && length < this.#maxBatch;
    return canWait ? this.#notBefore - performance.now() : 0;
  }

  takeBatch(): Arrival[] {
    const batch = this.#queued.splice(0, this.#maxBatch);
    this.#hasFailure &&= !this.isEmpty;
    return batch;
  }

  /** React starts to render a batch. */
  beginRender(): void {
    this.#renderBegan = performance.now();
  }

  /** React is idle. */
  endRender(): void {
    if (this.#renderBegan === undefined) return;
    const now = performance.now();
    this.#notBefore = now + Math.min((now - this.#renderBegan) * PATIENCE, MAX_DELAY_MS);
    this.#renderBegan = undefined;
  }
}
