import { errorInfo, JuneError, quote, StoreError, UsageError } from "../data/errors.js";
import { escapeId } from "../data/json-text.js";
import type { Change, Row } from "../data/snapshot.js";
import type { CacheBackend } from "../ports/cache.js";
import type {
  FoundRun,
  ListedRun,
  PageQuery,
  RunRow,
  RowSelection,
  StoreBackend,
  RunUpdate,
} from "../ports/store-backend.js";
import { labelsOf } from "./labels.js";
import { pageOf, updatedAtOf } from "./page.js";
import type { Run } from "./runs.js";

const CACHE_METHODS = [
  "readCache",
  "transactCache",
  "touchCache",
  "pruneCache",
  "measureCache",
] as const;

export const NO_ROWS: RowSelection = { tables: [] };

/**
 * A backend as the store's rules want it: any string is an id, a run is a record, and whatever goes
 * wrong underneath is a `StoreError`.
 */
export class Gateway {
  readonly #backend: StoreBackend;
  #calls = 0;
  #onLastCall: (() => void) | undefined;
  /** The locks that this store has, by epoch: each with the way to take it from its holder. */
  readonly #locks = new Map<string, (error: Error) => Promise<void>>();
  /** By run id: the clock that it was last opened with here, if that was not the system's. */
  readonly #clocks = new Map<string, () => number>();
  #closing: Promise<void> | undefined;

  constructor(backend: StoreBackend) {
    this.#backend = backend;
  }

  setClock(runId: string, now: (() => number) | undefined): void {
    if (now) this.#clocks.set(runId, now);
    else this.#clocks.delete(runId);
  }

  /** The time for a run. */
  now(runId: string): number {
    return (this.#clocks.get(runId) ?? Date.now)();
  }

  /** Reads, and makes something of the rows: text that `use` cannot parse is a store's fault. */
  read<T>(
    runId: string,
    selection: RowSelection,
    use: (found: FoundRun<Run>) => T,
  ): Promise<T | undefined> {
    return this.#call("read", async () => {
      const found = await this.#backend.read(escapeRunId(runId), escapeSelection(selection));
      return found && use(fromBackend(found));
    });
  }

  transact(
    runId: string,
    selection: RowSelection,
    decide: (found: FoundRun<Run> | undefined, now: number) => RunUpdate<Run> | undefined,
  ): Promise<void> {
    return this.#call("write to", () =>
      this.#backend.transact(escapeRunId(runId), escapeSelection(selection), (found) => {
        const now = this.now(runId);
        const before = found && fromBackend(found);
        const update = decide(before, now);
        if (update === undefined || update === "remove") return update;
        const { status, epoch, wakeAt, updatedAt: _, ...rest } = update.run;
        // Postgres finds `updatedAt` as the last key of that name, whatever the run's input holds.
        const details = JSON.stringify({ ...rest, updatedAt: now });
        const labels = labelsOf(update.run);
        const isRelabelled = labels.join() !== (before ? labelsOf(before.run).join() : "");
        return {
          run: { status, epoch, wakeAt, details },
          changes: lastOfEach(update.changes),
          ...(isRelabelled && { labels }),
        };
      }),
    );
  }

  write(runId: string, epoch: string, changes: readonly Change[]): Promise<boolean> {
    return this.#call("write to", () =>
      this.#backend.write(escapeId(runId), epoch, lastOfEach(changes)),
    );
  }

  list(query: PageQuery): Promise<ListedRun<Run>[]> {
    return this.#call("read", async () => {
      const after = query.after && escapeId(query.after);
      const idPart = query.idPart && escapeId(query.idPart);
      return (await listPage(this.#backend, { ...query, after, idPart })).map(
        ({ runId, run, rows }) => ({
          runId: unescape(runId),
          run: parseRun(run),
          rows: rows?.map(unescapeRow),
        }),
      );
    });
  }

  /** Like `list`, but only runs with these labels, even from a backend that knows of none. */
  async listLabelled(labels: readonly string[], query: PageQuery = {}): Promise<ListedRun<Run>[]> {
    const hasAll = (own: string[]): boolean => labels.every((label) => own.includes(label));
    for (let { limit } = query; ; limit *= 4) {
      const listed = await this.list({ ...query, labels, limit });
      const found = listed.filter(({ run }) => hasAll(labelsOf(run))).slice(0, query.limit);
      if (limit === undefined || listed.length < limit || found.length === query.limit) {
        return found;
      }
    }
  }

  /** Gives the backend as one that holds a cache, or throws. */
  checkCache(): CacheBackend {
    const backend = this.#backend;
    const missing = CACHE_METHODS.filter((name) => backend[name] === undefined);
    if (missing.length === 0) return backend as CacheBackend;
    throw new UsageError(
      `The store on ${backend.name} cannot hold a cache, since its backend has no ${missing.join(", ")}. ` +
        "Add those, or use a sqliteStore, postgresStore or memoryStore as the cache.",
    );
  }

  onCache<T>(verb: string, action: (cache: CacheBackend) => Promise<T>): Promise<T> {
    return this.#call(`${verb} the cache in`, () => action(this.checkCache()));
  }

  /** Takes the lock of a new epoch. The function that it gives lets go, and never rejects. */
  lock(epoch: string, onLost?: (error: Error) => void): Promise<() => Promise<void>> {
    return this.#call("lock a run in", async () => {
      const release = await this.#backend.lock(epoch, (cause) => {
        if (this.#locks.delete(epoch)) onLost?.(this.#failure("keep the run's lock in", cause));
      });
      const unlock = async (): Promise<void> => {
        // It can only fail if what held the lock is gone, and the lock with it.
        if (this.#locks.delete(epoch)) await release().catch(() => {});
      };
      this.#locks.set(epoch, (error) => unlock().then(() => onLost?.(error)));
      return unlock;
    });
  }

  isOwn(epoch: string): boolean {
    return this.#locks.has(epoch);
  }

  async isLocked(epoch: string): Promise<boolean> {
    return this.isOwn(epoch) || this.#call("read", () => this.#backend.isLocked(epoch));
  }

  watch(runId: string, listener: () => void): () => void {
    return this.#closing ? () => {} : this.#backend.watch(escapeId(runId), listener);
  }

  watchDue(listener: () => void): Promise<(() => void) | undefined> {
    return this.#call("listen to", async () => this.#backend.watchDue?.(listener));
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    if (this.#calls > 0) await new Promise<void>((resolve) => (this.#onLastCall = resolve));
    await Promise.all([...this.#locks.values()].map((revoke) => revoke(this.#closed())));
    await this.#backend.close();
  }

  async #call<T>(verb: string, action: () => Promise<T>): Promise<T> {
    if (this.#closing) throw this.#closed();
    this.#calls++;
    try {
      return await action();
    } catch (error) {
      throw this.#failure(verb, error);
    } finally {
      if (--this.#calls === 0) this.#onLastCall?.();
    }
  }

  #failure(verb: string, cause: unknown): Error {
    if (cause instanceof JuneError) return cause;
    // When each address of a host refuses a connection, Node's error has no message of its own.
    const first: unknown = cause instanceof AggregateError ? cause.errors[0] : undefined;
    return new StoreError(
      `Could not ${verb} ${this.#backend.name}: ${errorInfo(first ?? cause).message}. ` +
        "What was saved before is untouched. Mend the cause, then try again.",
      { cause },
    );
  }

  #closed(): StoreError {
    return new StoreError(
      `The store on ${this.#backend.name} is closed. Close a store only after its runs have ended.`,
    );
  }
}

async function listPage(backend: StoreBackend, query: PageQuery): Promise<ListedRun[]> {
  if (backend.listPage) return backend.listPage(query);
  const { status, dueBefore, after } = query;
  // The run that a page follows may not pass the filter.
  const listed = await backend.list(after === undefined ? { status, dueBefore } : {});
  return pageOf(
    listed.map(({ runId, run }) => ({ runId, run, updatedAt: updatedAtOf(run) })),
    query,
  );
}

function unescape(id: string): string {
  return JSON.parse(`"${id}"`) as string;
}

function escapeRunId(runId: unknown): string {
  if (typeof runId === "string" && runId !== "") return escapeId(runId);
  throw new UsageError(`A runId must be a non-empty string, but is ${quote(runId)}.`);
}

function escapeSelection({ tables, ids, after }: RowSelection): RowSelection {
  return {
    tables,
    ids: ids?.map(escapeId),
    after: after === undefined ? undefined : escapeId(after),
  };
}

/** The changes with their ids escaped, and only the last one for each row. */
function lastOfEach(changes: readonly Change[]): Change[] {
  const escaped = changes.map(({ table, id, text }) => ({ table, id: escapeId(id), text }));
  const ids = changes.length > 1 && new Set(changes.map(({ id }) => id));
  if (!ids || ids.size === changes.length) return escaped;
  return [...new Map(escaped.map((each) => [`${each.table} ${each.id}`, each])).values()];
}

function parseRun({ status, epoch, wakeAt, details }: RunRow): Run {
  return { ...(JSON.parse(details) as Run), status, epoch, wakeAt };
}

function fromBackend({ run, rows }: FoundRun): FoundRun<Run> {
  return { run: parseRun(run), rows: rows.map(unescapeRow) };
}

function unescapeRow(row: Row): Row {
  return row.id.includes("\\") ? { ...row, id: unescape(row.id) } : row;
}
