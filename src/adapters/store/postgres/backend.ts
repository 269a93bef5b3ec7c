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
import {
  isNewsToHolder,
  isNewsToWorkers,
  keepAlive,
  Watchers,
} from "../../../core/store/watchers.js";
import { inBatches } from "./batches.js";
import { postgresCache } from "./cache.js";
import type { Query } from "./connection.js";
import { Database, type Settings } from "./database.js";
import { selectPage } from "./pages.js";
import * as queries from "./queries.js";
import { isLocked, Session } from "./session.js";
import { SharedWrites } from "./shared-writes.js";

export const DEFAULT_TIMEOUT_MS = 30_000;
/** Other notifications have the key of a run, and none has this. */
const SOME_RUN_IS_DUE = "";

export class PostgresBackend implements StoreBackend {
  readonly name: string;
  readonly #settings: Settings;
  readonly #watchers = new Watchers(keepAlive);
  readonly #cache = postgresCache(() => this.#open());
  #database: Promise<Database> | undefined;
  #session: Session | undefined;
  #sharedWrites: SharedWrites | undefined;

  constructor(url: string, timeoutMs: number = DEFAULT_TIMEOUT_MS) {
    this.name = nameOf(url);
    this.#settings = { url, name: this.name, timeoutMs };
  }

  async read(runId: string, selection: RowSelection): Promise<FoundRun | undefined> {
    return queries.selectRun((await this.#connect()).frequent, runId, selection);
  }

  list: StoreBackend["list"] = (filter) => this.listPage(filter);

  async listPage(query: PageQuery): Promise<ListedRun[]> {
    return selectPage((await this.#connect()).query, query);
  }

  async transact(
    runId: string,
    selection: RowSelection,
    decide: (found: FoundRun | undefined) => RunUpdate | undefined,
  ): Promise<void> {
    const database = await this.#connect();
    // Without rows, reading and then saving if nothing has changed takes two round trips, not six.
    if (selection.tables.length === 0) {
      const found = await queries.selectRun(database.frequent, runId, selection);
      const update = decide(found);
      if (update === undefined) return;
      const isSimple = update !== "remove" && update.changes.length === 0;
      if (isSimple && (await saveRun(database.frequent, runId, found, update))) return;
    }
    // The named lock covers a run that doesn't exist yet, and the row's lock shuts out `write`.
    await database.transaction([`run ${runId}`], async (query) => {
      await queries.lockRun(query, runId);
      const found = await queries.selectRun(query, runId, selection);
      const update = decide(found);
      if (update === "remove") await queries.deleteRun(query, runId, isNewsToHolder(found, update));
      else if (update) {
        await saveRun(query, runId, found, update);
        await queries.applyChanges(query, runId, update.run.epoch, update.changes);
      }
    });
  }

  async write(runId: string, epoch: string, changes: readonly Change[]): Promise<boolean> {
    const database = await this.#connect();
    this.#sharedWrites ??= new SharedWrites(database.frequent);
    if (await this.#sharedWrites.attempt({ runId, epoch, changes })) return true;
    return inBatches(changes).length > 1
      ? database.transaction([], (query) => queries.applyChanges(query, runId, epoch, changes))
      : queries.applyBatch(database.query, runId, epoch, changes);
  }

  readCache: CacheBackend["readCache"] = (keys) => this.#cache.readCache(keys);
  transactCache: CacheBackend["transactCache"] = (...args) => this.#cache.transactCache(...args);
  touchCache: CacheBackend["touchCache"] = (keys, now) => this.#cache.touchCache(keys, now);
  pruneCache: CacheBackend["pruneCache"] = (limits) => this.#cache.pruneCache(limits);
  measureCache: CacheBackend["measureCache"] = () => this.#cache.measureCache();

  async lock(epoch: string, onLost: (cause: unknown) => void): Promise<() => Promise<void>> {
    return (await this.#liveSession()).lock(epoch, onLost);
  }

  async isLocked(epoch: string): Promise<boolean> {
    return isLocked((await this.#connect()).query, epoch);
  }

  watch(runId: string, listener: () => void): () => void {
    return this.#watchers.add(queries.keyFor(runId), listener);
  }

  /** After a lost session, it hears again from the next lock on. */
  async watchDue(listener: () => void): Promise<() => void> {
    await (await this.#liveSession()).listening();
    return this.#watchers.add(SOME_RUN_IS_DUE, listener);
  }

  async close(): Promise<void> {
    this.#watchers.clear();
    await Promise.all([this.#session?.close(), this.#database?.then((it) => it.close())]);
  }

  async #liveSession(): Promise<Session> {
    const database = await this.#connect();
    if (this.#session === undefined || this.#session.lost) {
      this.#session = new Session(database, (key) => this.#watchers.notify(key));
    }
    return this.#session;
  }

  async #connect(): Promise<Database> {
    const database = await this.#open();
    await database.setUp();
    return database;
  }

  #open(): Promise<Database> {
    return (this.#database ??= Database.open(this.#settings).catch((error: unknown) => {
      // The driver may be installed by the next call.
      this.#database = undefined;
      throw error;
    }));
  }
}

function saveRun(
  query: Query,
  runId: string,
  found: queries.VersionedRun | undefined,
  update: Exclude<RunUpdate, "remove">,
): Promise<boolean> {
  const { run, labels } = update;
  const forWorkers = isNewsToWorkers(found, update) ? SOME_RUN_IS_DUE : undefined;
  const news = isNewsToHolder(found, update) ? queries.keyFor(runId) : forWorkers;
  return queries.saveRun(query, runId, found?.version, { run, labels, news });
}

/** Leaves out the user and the query, where a password can be. */
function nameOf(url: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  // An unescaped "/", "?" or "#" in a password puts its start where the host belongs.
  if (!parsed || (parsed.username === "" && url.includes("@"))) return "the Postgres database";
  return `the Postgres database ${parsed.host}${parsed.pathname}`;
}
