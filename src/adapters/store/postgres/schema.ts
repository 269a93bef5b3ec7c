import { SCHEMA_VERSION } from "../driver.js";
import type { Query } from "./connection.js";

const SCHEMA = `
  CREATE TABLE june_schema (version integer NOT NULL);
  INSERT INTO june_schema VALUES (${SCHEMA_VERSION});
  CREATE TABLE june_runs (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key text COLLATE "C" NOT NULL UNIQUE,
    long_id text,
    status text NOT NULL,
    epoch text,
    wake_at double precision,
    details text NOT NULL
  );
  CREATE INDEX june_runs_due ON june_runs (status, wake_at);
  CREATE TABLE june_records (
    run bigint NOT NULL,
    kind text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    long_id text,
    json text NOT NULL,
    PRIMARY KEY (run, kind, key)
  );`;

/**
 * A run's `updatedAt`: the number after the last such key in its details. Postgres's own JSON
 * functions refuse the NUL or lone surrogate that an input may hold. A query must spell it just so
 * to have it from an index.
 */
export const UPDATED_AT = `(substring(
  reverse(split_part(reverse(details), ':"tAdetadpu"', 1)) FROM '^-?[0-9]+[.]?[0-9]*')::float8)`;

/**
 * They are in the order of a list, and hold all that it filters by. Postgres keeps them up whoever
 * writes, so they leave the version as it is. Waiting for the table would hold up its writers.
 */
const LIST_INDEXES = `
  SET LOCAL lock_timeout = 1000;
  CREATE INDEX june_runs_listed ON june_runs (number, ${UPDATED_AT});
  CREATE INDEX june_runs_listed_by_status ON june_runs (status, number, wake_at, ${UPDATED_AT});`;

const LABELS = `
  CREATE TABLE june_labels (
    label text COLLATE "C" NOT NULL,
    run bigint NOT NULL,
    PRIMARY KEY (label, run)
  );
  CREATE INDEX june_labels_of_run ON june_labels (run);`;

/** Unlike to_regclass, which has a cache, this sees a table that was made during a wait for a lock. */
export async function hasTable(query: Query, name: string): Promise<boolean> {
  const tables = await query(
    "SELECT FROM pg_tables WHERE tablename = $1 AND schemaname = ANY (current_schemas(false))",
    [name],
  );
  return tables.length > 0;
}

/** Creates the tables unless they exist, and gives their version. */
export async function createTables(query: Query): Promise<number> {
  if (!(await hasTable(query, "june_schema"))) await query(SCHEMA);
  const [row] = await query<{ version: number }>("SELECT version FROM june_schema");
  if (row?.version !== SCHEMA_VERSION) return row?.version ?? 0;
  if (!(await hasListIndexes(query))) await addIfAllowed(query, LIST_INDEXES);
  if (!(await hasTable(query, "june_labels"))) await addIfAllowed(query, LABELS);
  return row.version;
}

async function hasListIndexes(query: Query): Promise<boolean> {
  const indexes = await query(`SELECT FROM pg_index JOIN pg_class ON oid = indexrelid
    WHERE indrelid = 'june_runs'::regclass AND relname = 'june_runs_listed'`);
  return indexes.length > 0;
}

/** A database that cannot be changed just now still does all that it did when it was made. */
async function addIfAllowed(query: Query, statements: string): Promise<void> {
  await query("SAVEPOINT addition");
  try {
    await query(statements);
  } catch (error) {
    // If the connection itself has failed, so does this.
    await query("ROLLBACK TO addition").catch(() => Promise.reject(error));
  }
}
