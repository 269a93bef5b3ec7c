import type { Fingerprint } from "../data/code.js";
import type { ErrorInfo } from "../data/errors.js";
import type { Change, Row, Snapshot, Table } from "../data/snapshot.js";
import type { Tags } from "../data/tags.js";
import type { Json } from "../data/value.js";
import type { AnswerOptions, Wait } from "../data/wait.js";
import type { CacheSession, CacheSize } from "./cache.js";
import type { RunQueues, RunState, Standing } from "./run-queues.js";

/** Where a stored run stands. `"interrupted"` is a run whose process died while driving it. */
export type RunStatus = "running" | "interrupted" | "waiting" | "done" | "failed" | "aborted";

/** A stored run, as `list` gives it. Times are in milliseconds since 1970. */
export interface RunSummary {
  readonly runId: string;
  readonly status: RunStatus;
  /** The `input` of the latest start that gave one. */
  readonly input: unknown;
  /** The waits that are open and have no answer. A child run's are among them, under its step's id. */
  readonly waiting: readonly Wait[];
  /** When a waiting run can next go on: its earliest deadline, or when an answer arrived. */
  readonly wakeAt?: number;
  /** Why the run failed or was aborted. */
  readonly error?: ErrorInfo;
  /** The key that a client started it with. */
  readonly key?: string;
  /** The tags that a client started it with. */
  readonly tags?: Tags;
  readonly createdAt: number;
  readonly updatedAt: number;
}

/** Narrows `list`. */
export interface RunFilter {
  readonly runId?: string;
  /**
   * Only runs with this in their id. The case of the letters A to Z doesn't count.
   * @internal
   */
  readonly idPart?: string;
  readonly status?: RunStatus;
  /** Only runs that have all these tags. */
  readonly tags?: Tags;
  /** Only waiting runs whose `wakeAt` is at or before this time. */
  readonly dueBefore?: number | Date;
  /** Only runs whose `updatedAt` is before this time. */
  readonly updatedBefore?: number | Date;
  /** Gives the runs that were created last first. */
  readonly newestFirst?: boolean;
  /** At most this many runs. */
  readonly limit?: number;
  /** Only runs that follow this one in the order: the last `runId` of the page before. */
  readonly after?: string;
}

/** Keeps runs, so that they outlive their process. To write your own, use `createStore`. */
export interface Store {
  /** What the run has saved, or undefined if there is no such run. */
  snapshot(runId: string): Promise<Snapshot | undefined>;
  /** The stored runs, oldest first unless the filter says `newestFirst`. */
  list(filter?: RunFilter): Promise<RunSummary[]>;
  /** Answers a wait of a live or parked run, or sends a message ahead of its `receive`. */
  answer(runId: string, id: string, value: unknown, options?: AnswerOptions): Promise<void>;
  /** Forgets the steps with these ids, so that they run again. */
  drop(runId: string, id: string | readonly string[]): Promise<void>;
  /** Deletes the run. */
  remove(runId: string): Promise<void>;
  /** Evicts from its cache what was not used within `maxAgeMs`, then the least recently used. */
  pruneCache(limits: CacheLimits): Promise<CacheSize>;
  /**
   * Forgets these steps of a run that is done. Unlike `drop`, it lets them be found in a cache.
   * @internal
   */
  prune(runId: string, ids: readonly string[]): Promise<void>;
  /**
   * Gives these steps' saved results other fingerprints, unless somebody drives the run.
   * @internal
   */
  recode(runId: string, byId: ReadonlyMap<string, Fingerprint>): Promise<void>;
  /**
   * Puts a correction in place of a step's result or saved failure, unless somebody drives the run.
   * `preview` gives the result to show until the step is reached and its work makes one.
   * @internal
   */
  correct(
    runId: string,
    id: string,
    given: Json,
    preview: (saved: unknown) => unknown,
  ): Promise<void>;
  /**
   * What its cache holds.
   * @internal
   */
  measureCache(): Promise<CacheSize>;
  /**
   * Begins one start's use of its cache. It throws if the backend can hold none.
   * @internal
   */
  openCache(): CacheSession;
  /**
   * The run's `history` rows in the order of their ids, from after the id `after`.
   * @internal
   */
  history(runId: string, after?: string): Promise<Row[]>;
  /**
   * The rows of one table that have these ids, or all, in any order.
   * @internal
   */
  rows(runId: string, table: Row["table"], ids?: readonly string[]): Promise<Row[]>;
  /**
   * Some of the run's tables at one moment, and when it was last opened, if that is known.
   * @internal
   */
  peek(runId: string, tables: readonly Table[]): Promise<{ rows: Row[]; openedAt?: number }>;
  /**
   * Takes the run's lock, creating the run if it is new.
   * @internal
   */
  open(runId: string, options?: OpenOptions): Promise<HostLease>;
  /** @internal */
  readonly queues: RunQueues;
  /** Lets go of connections and files. */
  close(): Promise<void>;
}

/** What `pruneCache` leaves. */
export interface CacheLimits {
  /** Only entries that were made or used within this time. */
  readonly maxAgeMs?: number;
  /** At most this many bytes of entries. */
  readonly maxBytes?: number;
}

/** How to open a run. */
export interface OpenOptions {
  /** Any storable value. If given, it replaces the input that the run had. */
  readonly input?: unknown;
  /** Makes the new run a fork of this snapshot. It is an error if the run exists. */
  readonly snapshot?: Snapshot;
  /** Takes the run from a holder that is alive, who can then write no more. */
  readonly takeover?: boolean;
  /**
   * Looks at the run, or at undefined if it is new, in the transaction that takes it. If this gives
   * false, nothing changes and `open` rejects with `RunLockedError`.
   */
  readonly onlyIf?: (run: RunState | undefined) => boolean;
  /** The run's clock, if it is not the system's. The store judges the run's deadlines by it. */
  readonly now?: () => number;
  /** Called if the lock is lost between writes, as when a connection drops. */
  readonly onLost?: (error: Error) => void;
}

/** The right to drive one run. Each call is refused once another process has opened the run. */
export interface Lease {
  readonly nonce: string;
  /** What the run had saved when it was opened, `history` aside. */
  readonly rows: readonly Row[];
  /** Applies the changes in order, all or none, and resolves once they are on disk. */
  write(changes: readonly Change[]): Promise<void>;
  /** The rows of the `answers` table, including every answer that has been accepted so far. */
  answers(): Promise<Row[]>;
  /** Calls `listener` when an answer may have arrived, until the function it returns is called. */
  watch(listener: () => void): () => void;
  /**
   * Marks the run as waiting on these wait ids, and lets go of it. If one of them has an answer by
   * now, it changes nothing and gives false.
   */
  park(waits: readonly string[]): Promise<boolean>;
  /**
   * Records how the run ended, and lets go of it even if that write fails. `"waiting"` is a run
   * that was stopped with work left, which is due at once.
   */
  release(status: "done" | "failed" | "aborted" | "waiting", error?: ErrorInfo): Promise<void>;
}

/** A lease, with what a worker needs of it besides. */
export interface HostLease extends Lease {
  /** Durably changes these fields of the run. */
  amend(standing: Standing): Promise<void>;
  /**
   * Whether the run may go on: it has no key, or it is its turn. If not, this lets go of it, and
   * gives whether it is due again by itself.
   */
  takeKey(): Promise<true | { readonly isDue: boolean }>;
}
