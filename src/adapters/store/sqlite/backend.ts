import { statSync } from "node:fs";
import { serial } from "../../../core/data/promises.js";
import type { Change } from "../../../core/data/snapshot.js";
import type { CacheBackend } from "../../../core/ports/cache.js";
import type {
  FoundRun,
  ListedRun,
  PageQuery,
  RowSelection,
  StoreBackend,
  RunUpdate,
} from "../../../core/ports/store-backend.js";
import { isNewsToHolder, Watchers } from "../../../core/store/watchers.js";
import { sqliteCache } from "./cache.js";
import { Connection, isBusy, type Mode, whenFree } from "./connection.js";
import { saveLabels } from "./labels.js";
import { isLocked, takeLock } from "./locks.js";
import { logOf } from "./log.js";
import { selectPage } from "./pages.js";
import { pollOnWrites } from "./poll.js";
import * as queries from "./queries.js";

export class SqliteBackend implements StoreBackend {
  readonly name: string;
  readonly #path: string;
  readonly #oneAtATime = serial();
  readonly #watchers = new Watchers(() => this.#startPolling());
  readonly #cache = sqliteCache({
    exists: () => this.#exists(),
    transaction: (mode, body) => this.#transaction(mode, body),
  });
  #connection: Connection | undefined;

  constructor(path: string) {
    this.#path = path;
    this.name = `the SQLite file ${JSON.stringify(path)}`;
  }

  read(runId: string, selection: RowSelection): Promise<FoundRun | undefined> {
    return this.#reading((db) => find(db, runId, selection));
  }

  list: StoreBackend["list"] = (filter) => this.listPage(filter);

  async listPage(query: PageQuery): Promise<ListedRun[]> {
    return (await this.#reading((db) => selectPage(db, query))) ?? [];
  }

  async transact(
    runId: string,
    selection: RowSelection,
    decide: (found: FoundRun | undefined) => RunUpdate | undefined,
  ): Promise<void> {
    const tellsHolder = await this.#transaction("IMMEDIATE", async (db) => {
      const found = await find(db, runId, selection);
      const update = decide(found);
      if (update === undefined) return false;
      const isNews = isNewsToHolder(found, update);
      if (update !== "remove") queries.saveRun(db, runId, update.run, isNews);
      const run = queries.selectRun(db, runId);
      if (run && update === "remove") queries.deleteRun(db, run.number);
      if (run && update !== "remove") {
        queries.applyChanges(db, run, update.changes);
        if (update.labels) saveLabels(db, run.number, update.labels);
      }
      return isNews;
    });
    if (tellsHolder) this.#watchers.notify(runId);
  }

  write(runId: string, epoch: string, changes: readonly Change[]): Promise<boolean> {
    // Most writes are one statement, which is atomic by itself and a third cheaper that way.
    if (queries.fitsOneStatement(changes)) {
      return this.#use((db) => queries.saveRows(db, runId, epoch, changes));
    }
    return this.#transaction("IMMEDIATE", (db) => {
      const held = queries.selectRun(db, runId);
      if (held?.run.epoch !== epoch) return false;
      queries.applyChanges(db, held, changes);
      return true;
    });
  }

  readCache: CacheBackend["readCache"] = (keys) => this.#cache.readCache(keys);
  transactCache: CacheBackend["transactCache"] = (...args) => this.#cache.transactCache(...args);
  touchCache: CacheBackend["touchCache"] = (keys, now) => this.#cache.touchCache(keys, now);
  pruneCache: CacheBackend["pruneCache"] = (limits) => this.#cache.pruneCache(limits);
  measureCache: CacheBackend["measureCache"] = () => this.#cache.measureCache();

  async lock(epoch: string): Promise<() => Promise<void>> {
    // Connecting first puts no folder of locks beside a file that turns out not to be June's.
    await this.#use(() => {});
    return takeLock(this.#path, epoch);
  }

  isLocked(epoch: string): Promise<boolean> {
    return isLocked(this.#path, epoch);
  }

  watch(runId: string, listener: () => void): () => void {
    return this.#watchers.add(runId, listener);
  }

  close(): Promise<void> {
    this.#watchers.clear();
    return this.#oneAtATime(() => this.#disconnect());
  }

  #startPolling(): () => void {
    let before: Map<string, number> | undefined;
    const poll = async (): Promise<void> => {
      const { runIds } = this.#watchers;
      // On a fault everybody is told, and meets it in the read that follows.
      const now = await this.#reading((db) => queries.selectRevisions(db, runIds)).catch(
        () => undefined,
      );
      for (const id of runIds) {
        if (!now || now.get(id) !== before?.get(id)) this.#watchers.notify(id);
      }
      before = now;
    };
    return pollOnWrites(() => logOf(this.#path), poll);
  }

  /** Reading creates no file: one that isn't there has no runs. */
  async #reading<T>(body: (db: Connection) => T | Promise<T>): Promise<T | undefined> {
    return this.#exists() ? this.#transaction("DEFERRED", body) : undefined;
  }

  #exists(): boolean {
    return Boolean(this.#connection ?? statSync(this.#path, { throwIfNoEntry: false }));
  }

  #transaction<T>(mode: Mode, body: (db: Connection) => T | Promise<T>): Promise<T> {
    return this.#use((db) => db.transaction(mode, () => body(db)));
  }

  #use<T>(action: (db: Connection) => T | Promise<T>): Promise<T> {
    return this.#oneAtATime(async () => {
      const db = (this.#connection ??= await Connection.open(this.#path, this.name));
      try {
        return await whenFree(() => action(db));
      } catch (error) {
        // libsql leaves a statement that found the file busy half run, which blocks later commits.
        if (isBusy(error)) this.#disconnect();
        throw error;
      }
    });
  }

  #disconnect(): void {
    this.#connection?.close();
    this.#connection = undefined;
  }
}

async function find(
  db: Connection,
  runId: string,
  selection: RowSelection,
): Promise<FoundRun | undefined> {
  const found = queries.selectRun(db, runId);
  return found && { run: found.run, rows: await queries.selectRows(db, found.number, selection) };
}
