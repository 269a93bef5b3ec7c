// What the embedded engine and Temporal both offer.
import type { StepStatus } from "../../core/data/step.js";
import type { Tags } from "../../core/data/tags.js";
import type { AnswerOptions } from "../../core/data/wait.js";
import type { RunSummary, Store } from "../../core/ports/store.js";
import type { RunOptions } from "../../core/runtime/options.js";
import type { NamedWorkflow, PropsArgument } from "../../core/workflow/define.js";

/** The options of a client. */
export interface ClientOptions {
  /** Keeps the runs. Clients and workers must all be given the same database. You close it. */
  readonly store: Store;
}

/** Starts runs for workers to drive, and finds them again. */
export interface Client {
  /**
   * Starts a run, and resolves once it is on disk. If the `runId` exists, this gives that run as it
   * stands, and rejects if it has another workflow, other props or another key.
   */
  start<P, T>(
    workflow: NamedWorkflow<P, T>,
    ...rest: [...PropsArgument<NoInfer<P>>, options?: StartOptions]
  ): Promise<ClientRun<T>>;
  /** Starts a run by its workflow's name, so that the client needs none of its code. */
  start<T = unknown>(
    workflow: string,
    props?: unknown,
    options?: StartOptions,
  ): Promise<ClientRun<T>>;
  /** A run that was started before, by any client. */
  run<T = unknown>(runId: string): ClientRun<T>;
  /** Ends the client's own waiting and connections. Runs go on, a pending `result()` rejects, and the store stays open. */
  close(): Promise<void>;
}

/** The options of `client.start`. */
export interface StartOptions {
  /** By default it is random. */
  readonly runId?: string;
  /** Runs with one key go one at a time, in the order of their starts. */
  readonly key?: string;
  /** What `store.list` can find the run by. */
  readonly tags?: Tags;
}

/** A run that workers drive, as a client has it. */
export interface ClientRun<T = unknown> {
  readonly runId: string;
  /** The run's value, however long it waits first. A failure has the name and message of what was thrown. */
  result(): Promise<T>;
  /** The run as it stands, then again whenever its status, waits or steps have changed, up to its end. */
  follow(): AsyncIterableIterator<RunProgress>;
  /**
   * Answers one of its waits or its children's, or sends a message ahead of its `receive`. With the
   * wait's `token`, it is refused if the request has changed since.
   */
  answer(id: string, value: unknown, options?: AnswerOptions): Promise<void>;
  /** Aborts the run and its children. It does nothing to a run that has ended. */
  cancel(): Promise<void>;
  /** Runs it again over its finished steps, if it has ended: after a failure is mended, say. */
  resume(): Promise<void>;
}

/** A run that workers drive, as `follow` gives it. */
export interface RunProgress extends RunSummary {
  /** Where each step stands that the run has reached. A child is one step. */
  readonly steps: Readonly<Record<string, StepStatus>>;
}

/** The options of a worker. */
export interface WorkerOptions extends ClientOptions {
  /** The workflows to serve, those that run as children included. */
  readonly workflows: readonly NamedWorkflow[];
  /** How many runs the worker drives at once. The default is 100. Parked runs don't count. */
  readonly maxRuns?: number;
  /** How long running steps may take to finish when the worker stops. The default is 20,000. */
  readonly graceMs?: number;
  /** Options for every run, or a function that gives them each time the worker takes one. */
  readonly runOptions?: WorkerRunOptions | ((run: WorkerRun) => WorkerRunOptions);
  /** Runs to start at set times. */
  readonly schedules?: readonly Schedule[];
  /** Removes a run when it ended this long ago. By default, runs are kept. */
  readonly retainMs?: number;
  /** Hears of faults that the worker outlasts, such as an outage of the store. By default they are logged. */
  readonly onError?: (error: unknown) => void;
}

/** Starts one run at each tick of a cron expression, and one for all the ticks that were missed. */
export interface Schedule extends Omit<StartOptions, "runId"> {
  /** Its runs have the id `id@time`, and the tag `{ schedule: id }`. */
  readonly id: string;
  /** One of the worker's workflows, or its name. */
  readonly workflow: NamedWorkflow | string;
  /** Minute, hour, day of the month, month and day of the week. A sixth field, in front, is the second. */
  readonly cron: string;
  /** A name such as `"Europe/Lisbon"`. The default is UTC. */
  readonly timezone?: string;
  readonly props?: unknown;
}

/** A worker that is taking runs. */
export interface Worker {
  /** Resolves once the worker has stopped. Rejects if it breaks. */
  readonly stopped: Promise<void>;
  /** Takes no more runs, lets running steps finish, and leaves its runs to the next worker. */
  stop(): Promise<void>;
}

/** A run that a worker has taken. */
export interface WorkerRun {
  readonly runId: string;
  readonly workflow: string;
  readonly props: unknown;
  readonly key?: string;
  readonly tags?: Tags;
}

/** The run options that a worker may set. The rest are the engine's own. */
export type WorkerRunOptions = Omit<
  RunOptions,
  "store" | "runId" | "input" | "snapshot" | "signal" | "takeover" | "keepOpen" | "detachChildren"
>;
