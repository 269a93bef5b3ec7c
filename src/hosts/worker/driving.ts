import { setTimeout as delay } from "node:timers/promises";
import { RunLockedError } from "../../core/data/errors.js";
import { isDue } from "../../core/data/wait.js";
import type { RunState } from "../../core/ports/run-queues.js";
import { driveRun } from "../fleet/drive-run.js";
import type { WorkerSetup } from "../fleet/worker-setup.js";
import { endOf, newsOf } from "./dispatcher.js";

/** How many due runs are read at once. A long backlog then costs one query for many runs. */
const PAGE = 200;
const REST_MS = 1000;

/** The runs that an embedded worker has in hand, and the search for more. */
export class Driving {
  /** How many times it has driven a run. */
  count = 0;
  readonly #worker: WorkerSetup;
  readonly #onFault: (error: unknown) => void;
  readonly #onRoom: () => void;
  /** By run id: the way to interrupt it. */
  readonly #inHand = new Map<string, (graceMs: number) => void>();
  /** Runs that were seen to need a worker. They may have found another since. */
  #abandoned: string[] = [];
  #due: string[] = [];
  /** A cancelled run was concluded, so its children are cancelled, and have others to tell in turn. */
  #hasCancelled = false;
  #isStopped = false;

  /** `onRoom` is called when a run has left its hands. */
  constructor(worker: WorkerSetup, onFault: (error: unknown) => void, onRoom: () => void) {
    this.#worker = worker;
    this.#onFault = onFault;
    this.#onRoom = onRoom;
  }

  get isIdle(): boolean {
    return this.#inHand.size === 0;
  }

  async findAbandoned(): Promise<void> {
    const { store, dispatcher } = this.#worker.fleet;
    // Reading a long backlog again before it is worked off would cost more than the work.
    if (this.#abandoned.length === 0) {
      this.#hasCancelled = false;
      this.#abandoned = await store.queues.abandoned(dispatcher.queue);
    }
    this.#takeFound();
  }

  /** Takes as many of the runs that are due as it has room for. */
  async findDue(): Promise<void> {
    const { store, dispatcher } = this.#worker.fleet;
    this.#takeFound();
    if (this.#hasCancelled && this.#hasRoom) await this.findAbandoned();
    if (!this.#hasRoom) return;
    const due = await store.queues.due(dispatcher.queue, PAGE + this.#inHand.size);
    this.#due = due.filter((runId) => !this.#inHand.has(runId));
    this.#takeFound();
  }

  /** Takes no more runs, and has those in hand park. */
  stop(graceMs: number): void {
    this.#isStopped = true;
    for (const interrupt of this.#inHand.values()) interrupt(graceMs);
  }

  get #hasRoom(): boolean {
    return !this.#isStopped && this.#inHand.size < this.#worker.maxRuns;
  }

  #takeFound(): void {
    while (this.#hasRoom) {
      const abandoned = this.#abandoned.shift();
      const runId = abandoned ?? this.#due.shift();
      if (runId === undefined) return;
      if (!this.#inHand.has(runId)) void this.#drive(runId, abandoned !== undefined);
    }
  }

  async #drive(runId: string, isAbandoned: boolean): Promise<void> {
    const { fleet } = this.#worker;
    const interrupted = new Promise<number>((resolve) => this.#inHand.set(runId, resolve));
    // Nobody holds a waiting run, so taking one over saves asking whether somebody does.
    const onlyIf = (run: RunState): boolean =>
      !this.#isStopped &&
      (isAbandoned ? run.status === "running" : run.status === "waiting" && isDue(run, Date.now()));
    try {
      const result = await driveRun(this.#worker, {
        runId,
        takeover: !isAbandoned,
        onlyIf,
        interrupted,
        enqueue: (childId) => fleet.dispatcher.enqueue(childId),
      });
      this.count++;
      if (result?.status === "aborted") this.#hasCancelled = true;
      if (result && result.status !== "waiting") newsOf(fleet.store).emit(endOf(runId));
    } catch (error) {
      // Another worker was quicker, or the run was cancelled.
      if (!(error instanceof RunLockedError)) await this.#rest(error, interrupted);
    }
    this.#inHand.delete(runId);
    this.#onRoom();
  }

  /** Keeps a run in hand for a while after a fault, or it would be tried again without a break. */
  async #rest(error: unknown, interrupted: Promise<number>): Promise<void> {
    this.#onFault(error);
    await Promise.race([interrupted, delay(REST_MS)]);
  }
}
