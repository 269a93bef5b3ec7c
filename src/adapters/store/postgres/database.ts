import type Pg from "pg";
import { checkSchemaVersion, codeOf, loadDriver } from "../driver.js";
import { withAdvice } from "./advice.js";
import { type Connection, connectionClass, type Query } from "./connection.js";
import { createTables } from "./schema.js";
import { Watchdog } from "./watchdog.js";

const POOL_SIZE = 8;
/** A process that freezes inside a transaction would hold its run for ever, so the server ends it. */
const IDLE_LIMIT_MS = 3000;
const IDLE_LIMIT_CODE = "25P03";
const MAX_ATTEMPTS = 3;

export const lockNumber = (name: string): string => `hashtextextended('june ' || ${name}, 0)`;

/** The number of the advisory lock that is named by the first parameter. */
export const LOCK_NUMBER = lockNumber("$1");

const TAKE_LOCKS = `SELECT pg_advisory_xact_lock(${lockNumber("name")}) FROM unnest($1::text[]) name`;

/** Where a database is, and how long it may be silent. */
export interface Settings {
  readonly url: string;
  /** What errors call it. */
  readonly name: string;
  readonly timeoutMs: number;
}

/** A pool of connections to a database. */
export class Database {
  readonly settings: Settings;
  /** Makes a connection that is outside the pool, and not yet open. */
  readonly newConnection: () => Connection;
  readonly #pool: Pg.Pool;
  #setUp: Promise<void> | undefined;
  /** Set once it is known that a connection keeps its session, and so what it has prepared. */
  keepsSessions = false;

  private constructor(pg: typeof Pg, settings: Settings) {
    this.settings = settings;
    const Client = connectionClass(pg, settings.url, new Watchdog(settings.timeoutMs));
    this.#pool = new pg.Pool({ Client, max: POOL_SIZE, allowExitOnIdle: true });
    this.#pool.on("error", () => {});
    this.newConnection = () => new Client();
  }

  static async open(settings: Settings): Promise<Database> {
    return new Database(await loadDriver("pg", () => import("pg")), settings);
  }

  readonly query: Query = (text, values) => this.#alone((it) => it.run(text, values));

  /** For a statement that is run all the time, and whose best plan is the same for any values. */
  readonly frequent: Query = (text, values) =>
    this.#alone((it) => it.run(text, values, this.keepsSessions ? nameOf(text) : undefined));

  /** Makes sure that it has the tables for runs, in this June's version. */
  setUp(): Promise<void> {
    return (this.#setUp ??= this.transaction(["schema"], createTables)
      .then((version) => checkSchemaVersion(version, this.settings.name))
      .catch((error: unknown) => {
        // The server may be back by the next call.
        this.#setUp = undefined;
        throw withAdvice(error, this.settings.name);
      }));
  }

  /**
   * Runs `body` in a transaction, once it has the locks with these names, which it takes in order.
   * One that is not `synced` doesn't wait for the disk, so a crash of the server may undo it.
   */
  async transaction<T>(
    locks: readonly string[],
    body: (query: Query) => Promise<T>,
    { synced = true } = {},
  ): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      const client = await this.#borrow();
      let dropped: unknown;
      const onError = (error: unknown): void => void (dropped ??= error);
      client.on("error", onError);
      const query = client.run;
      let usable = true;
      try {
        await query(`BEGIN ISOLATION LEVEL READ COMMITTED;
          SET LOCAL idle_in_transaction_session_timeout = ${IDLE_LIMIT_MS};
          ${synced ? "" : "SET LOCAL synchronous_commit = off"}`);
        if (locks.length > 0) await query(TAKE_LOCKS, [locks]);
        const result = await body(query);
        await query("COMMIT");
        return result;
      } catch (error) {
        await query("ROLLBACK").catch(() => (usable = false));
        // Only this process was slow, as when a step blocks the event loop. Nothing was committed.
        const wasIdle = [error, dropped].some((it) => codeOf(it) === IDLE_LIMIT_CODE);
        if (!wasIdle || attempt === MAX_ATTEMPTS) throw error;
      } finally {
        client.off("error", onError);
        client.release(!usable);
      }
    }
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  async #alone<T>(use: (connection: Connection) => Promise<T>): Promise<T> {
    const connection = await this.#borrow();
    let failed = true;
    try {
      const result = await use(connection);
      failed = false;
      return result;
    } finally {
      connection.release(failed);
    }
  }

  async #borrow(): Promise<Connection & Pg.PoolClient> {
    try {
      return (await this.#pool.connect()) as Connection & Pg.PoolClient;
    } catch (error) {
      throw withAdvice(error, this.settings.name);
    }
  }
}

const names = new Map<string, string>();

function nameOf(statement: string): string {
  if (!names.has(statement)) names.set(statement, `june_${names.size}`);
  return names.get(statement) as string;
}
