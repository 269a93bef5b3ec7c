import type { Row } from "../data/snapshot.js";
import type { Tags } from "../data/tags.js";

/** What a run that workers drive keeps between its starts, besides its rows. */
export interface Standing {
  /** Whether it has asked for its key, or has it. */
  readonly turn?: "asked" | "granted" | undefined;
  /** How many of its holders in a row have died, with no step saved and no orderly stop between. */
  readonly deaths?: number | undefined;
  /** The steps that were running at the last of those deaths, if they were noted. */
  readonly suspects?: readonly string[] | undefined;
}

/** A stored run without its rows. One whose holder has died still counts as running here. */
export interface RunState extends Standing {
  readonly status: "running" | "waiting" | "done" | "failed" | "aborted";
  readonly input: unknown;
  readonly key?: string | undefined;
  readonly tags?: Tags | undefined;
  readonly wakeAt: number | null;
  readonly createdAt: number;
  /** It stopped in good order, for waits of its own. */
  readonly isParked: boolean;
}

/** A new run for a queue. */
export interface Submission {
  readonly queue: string;
  readonly input: unknown;
  readonly key?: string | undefined;
  readonly tags?: Tags | undefined;
  /** The run that awaits this one. */
  readonly parent?: string | undefined;
  readonly rows?: readonly Row[] | undefined;
  /** Whether `due` is to give it. */
  readonly isDue: boolean;
}

/**
 * The store's side of the queues that workers take runs from. A run that ends and may have others to
 * tell is unconcluded until `conclude`, so that a crash in between loses nothing.
 */
export interface RunQueues {
  /** Creates a waiting run, in one transaction. If there is one by that id, it changes nothing. */
  submit(runId: string, submission: Submission): Promise<RunState>;
  /** The ids of the queue's waiting runs that can go on, oldest first. */
  due(queue: string, limit: number): Promise<string[]>;
  /** Calls `listener` when a run has become due, until it is stopped. Not every store can. */
  watchDue(listener: () => void): Promise<(() => void) | undefined>;
  /** The ids of its runs whose holder has died, and of those that are unconcluded. */
  abandoned(queue: string): Promise<string[]>;
  /** The ids of its runs that ended before this time, and are still unconcluded. */
  unconcluded(queue: string, before: number): Promise<string[]>;
  /** Passes the key of a run that has ended to the next run, and gives that one's id. */
  passKey(runId: string): Promise<string | undefined>;
  /** Records that all have been told of the run's end, unless it was updated after `updatedAt`. */
  conclude(runId: string, updatedAt: number): Promise<void>;
  /** Removes its runs that ended before this time. A child stays for as long as its parent does. */
  removeEnded(queue: string, before: number, signal: AbortSignal): Promise<void>;
  /** Moves the time that is kept under `name` on to `to`, and gives it. A new one starts at now. */
  bookmark(name: string, to?: number): Promise<number>;
}
