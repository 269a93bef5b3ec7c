import type { Change, Row } from "../data/snapshot.js";
import type { CacheBackend } from "./cache.js";
import type { RunStatus } from "./store.js";

/** A run as a backend keeps it. `status` and `wakeAt` are for `list`, and `epoch` for `write`. */
export interface RunRow {
  readonly status: Exclude<RunStatus, "interrupted">;
  /** Names the holder's turn at the run, and is never used again. Null once it has let go. */
  readonly epoch: string | null;
  readonly wakeAt: number | null;
  /** Everything else about the run, as JSON text. */
  readonly details: string;
}

/** Which rows of a run to read. */
export interface RowSelection {
  readonly tables: readonly Row["table"][];
  /** Only rows with one of these ids. */
  readonly ids?: readonly string[];
  /** Only rows whose id comes after this one, compared byte by byte. */
  readonly after?: string;
}

/** A run and its selected rows, in any order, as they all were at one moment. */
export interface FoundRun<Run = RunRow> {
  readonly run: Run;
  readonly rows: Row[];
}

/** What a transaction does: save the run and change its rows, or delete it with all its rows. */
export type RunUpdate<Run = RunRow> =
  | {
      readonly run: Run;
      readonly changes: readonly Change[];
      /** If given, they replace the run's labels: short texts that `listPage` may find it by. */
      readonly labels?: readonly string[];
    }
  | "remove";

/** Which runs to list. Each field that is given narrows the page. */
export interface PageQuery {
  readonly status?: RunRow["status"];
  /** Only runs with a `wakeAt` of at most this. */
  readonly dueBefore?: number;
  /** Only runs whose `details` have an `updatedAt` that is less than this. */
  readonly updatedBefore?: number;
  /** Only runs with all these labels. A backend may ignore this, and the store then sifts the runs. */
  readonly labels?: readonly string[];
  /**
   * Only runs with this in their id, whatever the case of A to Z. A backend may ignore this too.
   * @internal
   */
  readonly idPart?: string;
  /** Reverses the order, which is that of creation. */
  readonly newestFirst?: boolean;
  /** Only runs that follow this one in the order, and none if there is no such run. */
  readonly after?: string;
  readonly limit?: number;
}

/** A run in a list. */
export interface ListedRun<Run = RunRow> {
  readonly runId: string;
  readonly run: Run;
  /** All its `waits` and `answers`, as they were at that moment. Without them, the store reads them. */
  readonly rows?: Row[];
}

/**
 * Where `createStore` keeps its data. A backend knows no rule of June's. No string that it gets
 * holds a NUL or a lone surrogate, and no list of changes names a row twice. With all the methods of
 * {@link CacheBackend}, its store can hold a cache.
 */
export interface StoreBackend extends Partial<CacheBackend> {
  /** Names the storage in errors, as in `"the SQLite file runs.db"`. It must hold no secret. */
  readonly name: string;
  /** Reads without locking. Gives undefined if there is no such run. */
  read(runId: string, selection: RowSelection): Promise<FoundRun | undefined>;
  /**
   * Shuts out every other `transact` and `write` of this run, whether it exists or not, then reads,
   * calls `decide` and durably applies its update. If `decide` throws, that is the rejection. It
   * may instead read, decide, and begin again if the run has changed by then.
   */
  transact(
    runId: string,
    selection: RowSelection,
    decide: (found: FoundRun | undefined) => RunUpdate | undefined,
  ): Promise<void>;
  /** Durably applies all the changes if the run has this epoch. If not, applies none: false. */
  write(runId: string, epoch: string, changes: readonly Change[]): Promise<boolean>;
  /** The runs with this status and a `wakeAt` of at most `dueBefore`, oldest first. */
  list(filter: {
    readonly status?: RunRow["status"];
    readonly dueBefore?: number;
  }): Promise<{ readonly runId: string; readonly run: RunRow }[]>;
  /** Gives a page of the runs. Without this method, the store cuts each page out of all of `list`. */
  listPage?(query: PageQuery): Promise<ListedRun[]>;
  /**
   * Takes a lock named by a new epoch, which ends with the process or with the function that this
   * gives. If it ends in any other way, as when a connection drops, calls `onLost`.
   */
  lock(epoch: string, onLost: (cause: unknown) => void): Promise<() => Promise<void>>;
  /** Whether any process, this one included, has that lock. */
  isLocked(epoch: string): Promise<boolean>;
  /**
   * Watches a run whose epoch this backend has locked. Calls `listener` after a `transact` in any
   * process has saved a row of its `answers`, replaced that epoch with a new one, or removed the
   * run. Other updates need no call, and a needless one costs a read of the run's answers. It keeps
   * the process alive until the function that it returns is called.
   */
  watch(runId: string, listener: () => void): () => void;
  /**
   * Calls `listener` after a `transact` in any process has made a run due, as a rule: a call may be
   * lost. It is for a backend that is costly to ask.
   * @internal
   */
  watchDue?(listener: () => void): Promise<() => void>;
  /** Lets go of connections and files. No other call is in progress, and none follows. */
  close(): Promise<void>;
}
