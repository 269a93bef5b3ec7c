import {
  type ErrorInfo,
  quote,
  RunLockedError,
  RunNotFoundError,
  UsageError,
} from "../../core/data/errors.js";
import { serial } from "../../core/data/promises.js";
import { type Row, rowsToSnapshot } from "../../core/data/snapshot.js";
import { decodeValue } from "../../core/data/value.js";
import { withdrawalsOnCancel } from "../../core/machine/withdrawals.js";
import type { RunState, Submission } from "../../core/ports/run-queues.js";
import type { Lease, RunSummary, Store } from "../../core/ports/store.js";
import { recordsOf } from "../../core/store/rows.js";
import { hasEnded } from "../../core/store/runs.js";
import type { Dispatcher } from "./dispatcher.js";
import { type Job, jobOf, notAJob, RESULT_ID } from "./job.js";

type Condition = (run: RunState) => boolean;

const CANCELLED: ErrorInfo = { name: "AbortError", message: "The run was cancelled." };
/**
 * How many runs are changed at once. Each takes a lock, and a Postgres server has room for only
 * some thousands, which one parent's children would use up.
 */
const LANES = 16;

/** `entry` names the entry point that `options` were given to. */
export function storeOf(options: { readonly store: Store }, entry: string): Store {
  if (typeof options?.store?.open === "function") return options.store;
  throw new UsageError(
    `${entry} needs a store, as in { store: postgresStore(url) }, but got ${quote(options?.store)}.`,
  );
}

/**
 * What clients and workers do to the runs of a queue. The store has the truth, and the dispatcher is
 * only told to look at it. Each method can be repeated, so a crash between the two is mended by a retry.
 */
export class Fleet {
  readonly store: Store;
  readonly dispatcher: Dispatcher;
  readonly #lanes = Array.from({ length: LANES }, serial);
  #changes = 0;

  constructor(store: Store, dispatcher: Dispatcher) {
    this.store = store;
    this.dispatcher = dispatcher;
  }

  async find(runId: string): Promise<RunSummary & { readonly input: Job }> {
    const [run] = await this.store.list({ runId });
    if (run === undefined) throw new RunNotFoundError(`The store has no run ${quote(runId)}.`);
    const job = jobOf(run.input);
    if (job?.taskQueue !== this.dispatcher.queue) throw notAJob(runId, this.dispatcher.queue);
    return { ...run, input: job };
  }

  /** The value of a run that is done. */
  async valueOf(runId: string): Promise<unknown> {
    const entry = recordsOf("steps", await this.store.rows(runId, "steps", [RESULT_ID])).get(
      RESULT_ID,
    );
    if (entry !== undefined) return decodeValue(entry);
    throw new UsageError(
      `Run ${quote(runId)} is done, but its ${RESULT_ID} was dropped or no worker finished it. ` +
        "resume() works it out again from the saved steps.",
    );
  }

  /** Creates a run that is ready to be driven. If there is one by that id, it changes nothing. */
  submit(
    runId: string,
    job: Job,
    extras: Pick<Submission, "key" | "tags" | "rows">,
  ): Promise<RunState> {
    const { queue, readsStore } = this.dispatcher;
    // Others wait for a run with a key, so workers must find it even if they never hear of it.
    const isDue = readsStore || extras.key !== undefined;
    const parent = job.parent?.runId;
    return this.store.queues.submit(runId, { ...extras, queue, input: job, parent, isDue });
  }

  /** Makes a run ready to be driven again, provided that `onlyIf` agrees. */
  async restart(
    runId: string,
    onlyIf: Condition,
    job?: Job,
    rows: readonly Row[] = [],
  ): Promise<void> {
    await this.#change(runId, onlyIf, job, async (lease, { key }) => {
      if (rows.length > 0) await lease.write(rows);
      const isDue = this.dispatcher.readsStore || key !== undefined;
      await (isDue ? lease.release("waiting") : lease.park([]));
    });
  }

  /**
   * Takes the run from its worker, if it has one, which then aborts its steps and can write no
   * more. That needs no worker to be alive.
   */
  async cancel(runId: string, onlyIf: Condition = () => true): Promise<void> {
    const isOpen: Condition = (run) => !hasEnded(run.status) && onlyIf(run);
    await this.#change(runId, isOpen, undefined, async (lease) => {
      const saved = rowsToSnapshot(lease.nonce, lease.rows);
      await lease.write(withdrawalsOnCancel(saved));
      await lease.release("aborted", CANCELLED);
    });
    // The worker that this wakes cancels the run's children, and tells its parent.
    await this.dispatcher.wake(runId);
  }

  /** Takes the run and makes a change, again if someone takes it in between, while `onlyIf` agrees. */
  #change(
    runId: string,
    onlyIf: Condition,
    input: Job | undefined,
    change: (lease: Lease, run: RunState) => Promise<void>,
  ): Promise<void> {
    return this.#lanes[this.#changes++ % LANES]!(async () => {
      for (;;) {
        let wanted: RunState | undefined;
        let lease: Lease | undefined;
        const isWanted = (run?: RunState): boolean =>
          Boolean((wanted = run && onlyIf(run) ? run : undefined));
        try {
          lease = await this.store.open(runId, { input, takeover: true, onlyIf: isWanted });
          return await change(lease, wanted as RunState);
        } catch (error) {
          await lease?.release("waiting").catch(() => {});
          if (!(error instanceof RunLockedError)) throw error;
          if (!wanted) return;
        }
      }
    });
  }
}
