import type { Ending } from "../data/ending.js";
import { errorInfo } from "../data/errors.js";
import type { Change } from "../data/snapshot.js";
import type { Lease, OpenOptions } from "../ports/store.js";
import type { Actor } from "./actor.js";
import { GroupCommit } from "./group-commit.js";
import type { RunOptions } from "./options.js";
import type { SavedRecords } from "./saved-records.js";

/** Where a run saves: to its records at once and, while it has a lease, to its store soon after. */
export class Storage {
  /** Hears of each record that is replaced or deleted, with the text that it had. */
  onReplace: ((change: Change, before: string) => void) | undefined;
  readonly #records: SavedRecords;
  readonly #commits: GroupCommit;
  #lease: Lease | undefined;
  #isLockLost = false;

  /** Takes the run's lock, if it has a store and no `lease` yet, and loads what it had saved there. */
  static async open(
    { store, runId, input, snapshot, takeover }: RunOptions,
    lease: Lease | undefined,
    records: SavedRecords,
    actor: Pick<Actor, "ended" | "interrupt">,
    now: OpenOptions["now"],
  ): Promise<Storage> {
    const storage = new Storage(records, (error) => actor.interrupt(error));
    if (store === undefined || runId === undefined) return storage;
    const onLost = (error: Error): void => {
      // A run that has ended can still record how: its writes are checked against its epoch.
      storage.#isLockLost = !actor.ended;
      actor.interrupt(error);
    };
    storage.#lease = lease ?? (await store.open(runId, { input, snapshot, takeover, now, onLost }));
    records.load(storage.#lease.rows, storage.#lease.nonce);
    return storage;
  }

  private constructor(records: SavedRecords, onError: (error: unknown) => void) {
    this.#records = records;
    this.#commits = new GroupCommit(async (changes) => this.#lease?.write(changes), onError);
  }

  /** The run's lease, unless it has no store, has parked, or has lost its lock. */
  get lease(): Lease | undefined {
    return this.#isLockLost ? undefined : this.#lease;
  }

  /** Results that have been paid for are written even after the lock is lost, if that can be done. */
  save(change: Change): void {
    const before = this.#records.apply(change);
    if (before !== undefined) this.onReplace?.(change, before);
    if (this.#lease) this.#commits.add(change);
  }

  /** Calls back once all that has been saved so far is on disk; never, if a write fails. */
  whenWritten(callback: () => void, { hurry = false } = {}): void {
    if (hurry) this.#commits.hurry();
    this.#commits.whenWritten(callback);
  }

  flush(): Promise<void> {
    return this.#commits.flush();
  }

  /** Lets go of the run, unless one of these waits has an answer by now. */
  async park(waitIds: readonly string[]): Promise<boolean> {
    const parked = (await this.lease?.park(waitIds)) === true;
    if (parked) this.#lease = undefined;
    return parked;
  }

  /** Records how the run ended, and lets go of it. One that lost its lock is left as interrupted. */
  async close(ending: Ending): Promise<void> {
    await this.flush().catch(() => {});
    const { lease } = this;
    this.#lease = undefined;
    await lease?.release(ending.status, "error" in ending ? errorInfo(ending.error) : undefined);
  }
}
