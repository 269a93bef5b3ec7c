import { serial } from "../../../core/data/promises.js";
import { sharedSession } from "./advice.js";
import type { Connection, Query } from "./connection.js";
import { type Database, LOCK_NUMBER } from "./database.js";
import { hasOwnSession } from "./pooler.js";

export const CHANNEL = "june_runs";
/** Enough for the watchdog to have heard lately from a server that is well. */
const PINGS_PER_TIMEOUT = 3;

/** A machine that vanishes closes no socket. With these, its locks go within about 25 seconds. */
const SETTINGS = `
  SELECT set_config(name, value, false) FROM pg_settings JOIN (VALUES
    ('tcp_keepalives_idle', '10'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '3'),
    ('tcp_user_timeout', '25000'), ('idle_session_timeout', '0')
  ) AS wanted (name, value) USING (name)`;

/** pg has these two methods, but its types leave them out. */
type Client = Connection & { ref(): void; unref(): void };

/**
 * The one connection on which a store holds all its locks and hears of changes. While it is idle,
 * it doesn't keep the process alive.
 */
export class Session {
  readonly #client: Client;
  readonly #oneAtATime = serial();
  readonly #onLost = new Map<string, (cause: unknown) => void>();
  readonly #ready: Promise<unknown>;
  readonly #pings: NodeJS.Timeout;
  #lost = false;

  constructor(database: Database, onChange: (key: string) => void) {
    this.#client = database.newConnection() as Client;
    this.#client.on("error", (error) => this.#lose(error));
    this.#ready = this.#open(database, onChange);
    this.#ready.catch((error: unknown) => this.#lose(error));
    const intervalMs = database.settings.timeoutMs / PINGS_PER_TIMEOUT;
    this.#pings = setInterval(() => this.#ping(), intervalMs).unref();
  }

  get lost(): boolean {
    return this.#lost;
  }

  async listening(): Promise<void> {
    await this.#run("SELECT");
  }

  async lock(epoch: string, onLost: (cause: unknown) => void): Promise<() => Promise<void>> {
    await this.#run(`SELECT pg_advisory_lock(${LOCK_NUMBER})`, epoch);
    this.#onLost.set(epoch, onLost);
    return async () => {
      this.#onLost.delete(epoch);
      await this.#run(`SELECT pg_advisory_unlock(${LOCK_NUMBER})`, epoch);
    };
  }

  async close(): Promise<void> {
    if (this.#lost) return;
    clearInterval(this.#pings);
    this.#client.ref();
    await this.#client.end();
  }

  async #open(database: Database, onChange: (key: string) => void): Promise<void> {
    const client = this.#client;
    await client.connect();
    if (!(await hasOwnSession(client, database.query))) throw sharedSession(database.settings.name);
    database.keepsSessions = true;
    client.on("notification", ({ payload }) => onChange(payload ?? ""));
    await client.run(`LISTEN ${CHANNEL}; ${SETTINGS}`);
  }

  /** A run that is waiting asks the server nothing, and would never learn that it is cut off. */
  #ping(): void {
    if (this.#onLost.size === 0) return;
    // A connection that fails says so with an event.
    this.#run("SELECT").catch(() => {});
  }

  #run(text: string, ...values: string[]): Promise<unknown> {
    return this.#oneAtATime(async () => {
      await this.#ready;
      this.#client.ref();
      return this.#client.run(text, values).finally(() => this.#client.unref());
    });
  }

  #lose(cause: unknown): void {
    if (this.#lost) return;
    this.#lost = true;
    clearInterval(this.#pings);
    void this.#client.end();
    for (const onLost of this.#onLost.values()) onLost(cause);
    this.#onLost.clear();
  }
}

/** Whether any session has the lock of this epoch. Lookers share it, so none misleads another. */
export async function isLocked(query: Query, epoch: string): Promise<boolean> {
  const text = `SELECT WHERE NOT pg_try_advisory_xact_lock_shared(${LOCK_NUMBER})`;
  return (await query(text, [epoch])).length > 0;
}
