import { type ErrorInfo, quote, RunLockedError, UsageError } from "../data/errors.js";
import { keyOf, randomToken } from "../data/key.js";
import { serial } from "../data/promises.js";
import { type Change, type Row, snapshotToRows, TABLES } from "../data/snapshot.js";
import { firstDeadline } from "../data/wait.js";
import type { Standing } from "../ports/run-queues.js";
import type { FoundRun, RowSelection, RunUpdate } from "../ports/store-backend.js";
import type { HostLease, Lease, OpenOptions } from "../ports/store.js";
import { type Gateway, NO_ROWS } from "./gateway.js";
import { askForKey } from "./keys.js";
import { joinPieces, type Pieces, splitPauses } from "./pieces.js";
import { waitsOf, withoutApprovals } from "./rows.js";
import { encodeInput, endOf, type Run, toRunState } from "./runs.js";
import { transactUndriven } from "./undriven.js";

/** How stale a busy run's `updatedAt` may get. Keeping it exact would slow every write. */
const TOUCH_INTERVAL_MS = 1000;
/** A run that saves a step or stops in good order is not what kills its holders. */
const CLEARED: Standing = { deaths: undefined, suspects: undefined };

/** Takes a run, which it creates if it is new, under a new epoch. */
export async function openRun(
  gateway: Gateway,
  runId: string,
  options: OpenOptions,
): Promise<HostLease> {
  const epoch = randomToken();
  const begin = beginning(runId, epoch, options);
  gateway.setClock(runId, options.now);
  // The lock comes first, so that nobody ever sees this epoch without it and takes it for dead.
  const unlock = await gateway.lock(epoch, options.onLost);
  try {
    if (options.takeover) await gateway.transact(runId, NO_ROWS, begin);
    else await transactUndriven(gateway, runId, NO_ROWS, begin);
    const found = await gateway.read(runId, { tables: TABLES }, (it) => it);
    if (found?.run.epoch !== epoch) throw superseded(runId);
    return new RunLease({ gateway, runId, epoch, unlock }, found);
  } catch (error) {
    await unlock();
    throw error;
  }
}

function beginning(
  runId: string,
  epoch: string,
  { input, snapshot, onlyIf }: OpenOptions,
): (found: FoundRun<Run> | undefined, now: number) => RunUpdate<Run> {
  const given = encodeInput(runId, input);
  const changes = snapshot === undefined ? [] : withoutApprovals(snapshotToRows(snapshot));

  return (found, now) => {
    if (onlyIf?.(found && toRunState(found.run)) === false) {
      throw new RunLockedError(`Run ${quote(runId)} was not opened, because its onlyIf said no.`);
    }
    if (found && snapshot !== undefined) {
      throw new UsageError(
        `Run ${quote(runId)} exists, so it cannot start from a snapshot. ` +
          "Leave the snapshot out to resume it, or give the fork a new runId.",
      );
    }
    // Its input says how to drive it, so only a host that has looked at the run may replace that.
    if (found?.run.queue !== undefined && input !== undefined && onlyIf === undefined) {
      if (keyOf(given) !== keyOf(found.run.input)) throw startedForWorkers(runId);
    }
    const { parkedOn: _, error: _error, unconcluded: _unconcluded, ...kept } = found?.run ?? {};
    const run: Run = {
      ...kept,
      ...(found?.run.status === "running" && { deaths: (found.run.deaths ?? 0) + 1 }),
      status: "running",
      epoch,
      wakeAt: null,
      nonce: found?.run.nonce ?? randomToken(),
      input: found && input === undefined ? found.run.input : given,
      createdAt: found?.run.createdAt ?? now,
      openedAt: now,
      updatedAt: now,
    };
    return { run, changes };
  };
}

interface Tenure {
  readonly gateway: Gateway;
  readonly runId: string;
  readonly epoch: string;
  readonly unlock: () => Promise<void>;
}

class RunLease implements HostLease {
  readonly nonce: string;
  readonly rows: readonly Row[];
  readonly #tenure: Tenure;
  /** Calls take effect in the order in which they were made, awaited or not. */
  readonly #inOrder = serial();
  readonly #opened: Run;
  #split: ReadonlyMap<string, Pieces>;
  #touchedAt: number;
  #hasDeaths: boolean;
  #ended = false;

  constructor(tenure: Tenure, { run, rows }: FoundRun<Run>) {
    this.#tenure = tenure;
    this.#opened = run;
    this.#touchedAt = run.updatedAt;
    this.#hasDeaths = run.deaths !== undefined;
    this.nonce = run.nonce;
    ({ rows: this.rows, split: this.#split } = joinPieces(rows));
  }

  write(given: readonly Change[]): Promise<void> {
    const { gateway, runId, epoch } = this.#tenure;
    return this.#inOrder(async () => {
      const now = gateway.now(runId);
      const { changes, split } = splitPauses(given, this.#split);
      if (this.#hasDeaths && changes.some(savesStep)) {
        this.#hasDeaths = false;
        await this.#transact(NO_ROWS, ({ run }) => ({ run: { ...run, ...CLEARED }, changes }));
      } else if (Math.abs(now - this.#touchedAt) >= TOUCH_INTERVAL_MS) {
        this.#touchedAt = now;
        await this.#transact(NO_ROWS, ({ run }) => ({ run, changes }));
      } else if (!(await gateway.write(runId, epoch, changes))) throw superseded(runId);
      this.#split = split;
    });
  }

  amend(standing: Standing): Promise<void> {
    return this.#inOrder(() =>
      this.#transact(NO_ROWS, ({ run }) => ({ run: { ...run, ...standing }, changes: [] })),
    );
  }

  async takeKey(): ReturnType<HostLease["takeKey"]> {
    const { gateway, runId } = this.#tenure;
    const answer = await askForKey(gateway, { runId, run: this.#opened }, (it) => this.amend(it));
    if (answer === "granted") return true;
    await (answer === "again" ? this.release("waiting") : this.park([]));
    return { isDue: answer === "again" };
  }

  answers(): Promise<Row[]> {
    return this.#inOrder(async () => {
      let answers: Row[] = [];
      // A plain read would miss an answer that met its deadline and is still being committed.
      await this.#transact({ tables: ["answers"] }, ({ rows }) => void (answers = rows));
      return answers;
    });
  }

  watch(listener: () => void): () => void {
    let watching = true;
    const stop = this.#tenure.gateway.watch(this.#tenure.runId, listener);
    // An answer may have come between the caller's last look and now.
    queueMicrotask(() => watching && listener());
    return () => {
      watching = false;
      stop();
    };
  }

  park(ids: readonly string[]): Promise<boolean> {
    return this.#inOrder(async () => {
      let parked = false;
      await this.#transact({ tables: ["waits", "answers"], ids }, ({ run, rows }) => {
        const waits = waitsOf(rows);
        parked = !waits.some(({ answered }) => answered);
        if (!parked) return undefined;
        // It has a `wakeAt` already if it was passed its key meanwhile.
        const wakeAt =
          (run.turn ? null : run.wakeAt) ?? firstDeadline(waits.map(({ wait }) => wait)) ?? null;
        return {
          run: { ...run, ...CLEARED, status: "waiting", epoch: null, wakeAt, parkedOn: ids },
          changes: [],
        };
      });
      if (parked) await this.#end();
      return parked;
    });
  }

  release(status: Parameters<Lease["release"]>[0], error?: ErrorInfo): Promise<void> {
    return this.#inOrder(async () => {
      if (this.#ended) return;
      await this.#transact(NO_ROWS, ({ run }, now) => ({
        run: {
          ...run,
          ...CLEARED,
          status,
          epoch: null,
          error,
          ...(status === "waiting" ? { wakeAt: now } : endOf(run, status)),
        },
        changes: [],
      })).finally(() => this.#end());
    });
  }

  #end(): Promise<void> {
    this.#ended = true;
    return this.#tenure.unlock();
  }

  #transact(
    selection: RowSelection,
    decide: (found: FoundRun<Run>, now: number) => RunUpdate<Run> | undefined,
  ): Promise<void> {
    const { gateway, runId, epoch } = this.#tenure;
    return gateway.transact(runId, selection, (found, now) => {
      if (found?.run.epoch !== epoch) throw superseded(runId);
      return decide(found, now);
    });
  }
}

export function savesStep({ table, text }: Change): boolean {
  return table === "steps" && text !== undefined;
}

function startedForWorkers(runId: string): UsageError {
  return new UsageError(
    `Run ${quote(runId)} was started for workers, so it cannot be given another input. ` +
      "Give this run its own runId.",
  );
}

function superseded(runId: string): RunLockedError {
  return new RunLockedError(
    `Run ${quote(runId)} was taken over or let go of, so this process can no longer drive it. ` +
      "What it had saved until then is kept.",
  );
}
