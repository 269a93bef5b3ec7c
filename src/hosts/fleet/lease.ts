import { type ErrorInfo, errorInfo, quote } from "../../core/data/errors.js";
import { type Change, change, type Row } from "../../core/data/snapshot.js";
import { checkSize, encodeValue } from "../../core/data/value.js";
import { withdrawalsOfChildren } from "../../core/machine/withdrawals.js";
import type { Lease } from "../../core/ports/store.js";
import { savesStep } from "../../core/store/lease.js";
import { cancelChildren, startChildren } from "./children.js";
import type { Fleet } from "./fleet.js";
import { RESULT_ID } from "./job.js";

interface Needs {
  readonly fleet: Fleet;
  readonly runId: string;
  /** Fires on a fault of the store, of the dispatcher or of the lock: none of them is the workflow's. */
  readonly broken: AbortController;
  readonly enqueue: (childId: string) => Promise<void>;
  readonly valueOf: () => unknown;
  readonly onStepSaved: () => void;
}

/**
 * A worker's hold on a run. Children are started and cancelled only after the store has taken the
 * write that asks for it, so a worker that has lost the run cannot touch them either.
 */
export class WorkerLease implements Lease {
  readonly nonce: string;
  readonly rows: readonly Row[];
  /** Set if the run was done, but its value could not be stored. */
  failure: ErrorInfo | undefined;
  readonly #lease: Lease;
  readonly #needs: Needs;
  readonly #unwatch: () => void;
  #leaving = false;

  constructor(lease: Lease, needs: Needs) {
    this.nonce = lease.nonce;
    this.rows = lease.rows;
    this.#lease = lease;
    this.#needs = needs;
    // An empty write fails if the run has been taken, so a cancel is noticed at once.
    this.#unwatch = lease.watch(() => void (this.#leaving || this.write([]).catch(() => {})));
  }

  write(changes: readonly Change[]): Promise<void> {
    return this.#guard(async () => {
      await this.#lease.write(changes);
      if (changes.some(savesStep)) this.#needs.onStepSaved();
      await this.syncChildren(changes);
    });
  }

  /** Brings the children in line with the waits among `rows`. */
  async syncChildren(rows: readonly Change[]): Promise<void> {
    await this.#guard(async () => {
      await cancelChildren(this.#needs.fleet, rows);
      await startChildren(this.#needs.fleet, this.#needs, rows, () => this.#lease.answers());
    });
  }

  answers(): Promise<Row[]> {
    return this.#guard(() => this.#lease.answers());
  }

  watch(listener: () => void): () => void {
    return this.#lease.watch(listener);
  }

  async park(waits: readonly string[]): Promise<boolean> {
    let parked = false;
    this.#leaving = true;
    try {
      parked = await this.#guard(() => this.#lease.park(waits));
      if (parked) this.#unwatch();
      return parked;
    } finally {
      this.#leaving = parked;
    }
  }

  async release(...[status, error]: Parameters<Lease["release"]>): Promise<void> {
    if (this.#leaving) return;
    this.#leaving = true;
    this.#unwatch();
    try {
      if (status === "done") await this.#saveValue();
      if (error !== undefined) await this.#withdrawChildren();
    } catch (thrown) {
      this.failure = errorInfo(thrown);
      [status, error] = ["failed", this.failure];
    }
    // After a fault the run has not ended: it is due for another attempt.
    if (this.#needs.broken.signal.aborted) return this.#lease.release("waiting").catch(() => {});
    await this.#guard(() => this.#lease.release(status, error));
  }

  async #saveValue(): Promise<void> {
    const subject = `The value of run ${quote(this.#needs.runId)}`;
    const entry = { cacheKey: RESULT_ID, ...encodeValue(this.#needs.valueOf(), subject) };
    const saved = change("steps", RESULT_ID, entry);
    checkSize(saved.text ?? "", subject);
    await this.write([saved]);
  }

  async #withdrawChildren(): Promise<void> {
    const snapshot = await this.#guard(() => this.#needs.fleet.store.snapshot(this.#needs.runId));
    await this.write(withdrawalsOfChildren(snapshot ?? {}));
  }

  /** Once broken it saves nothing, or the failing run would withdraw requests that still stand. */
  async #guard<T>(call: () => Promise<T>): Promise<T> {
    this.#needs.broken.signal.throwIfAborted();
    try {
      return await call();
    } catch (error) {
      this.#needs.broken.abort(error);
      throw error;
    }
  }
}
