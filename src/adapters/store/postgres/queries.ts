import { digest } from "../../../core/data/key.js";
import type { Change, Row } from "../../../core/data/snapshot.js";
import type { FoundRun, RunRow, RowSelection } from "../../../core/ports/store-backend.js";
import { inBatches } from "./batches.js";
import type { Query } from "./connection.js";
import { lockNumber } from "./database.js";
import { hasTable } from "./schema.js";
import { CHANNEL } from "./session.js";

const MAX_KEY_LENGTH = 256;
/** A `RunRow` as one column, so that runs and their rows can come from one statement. */
export const RUN_AS_JSON = `(SELECT to_json(it) FROM (SELECT status, epoch, wake_at AS "wakeAt", details) it)::text`;

/** An index takes no entry over 2,704 bytes, so a long id is keyed by its start and its digest. */
export function keyFor(id: string): string {
  if (id.length <= MAX_KEY_LENGTH) return id;
  return id.slice(0, MAX_KEY_LENGTH).replace(/[\ud800-\udbff]$/, "?") + digest(id, 64);
}

export function longId(id: string): string | null {
  return id.length > MAX_KEY_LENGTH ? id : null;
}

export async function lockRun(query: Query, runId: string): Promise<void> {
  await query("SELECT FROM june_runs WHERE key = $1 FOR UPDATE", [keyFor(runId)]);
}

const ROWS_OF_RUN = `SELECT kind, coalesce(long_id, key), json FROM june_records
  WHERE run = (SELECT number FROM run) AND key > $3`;
const ALL_ROWS = `${ROWS_OF_RUN} AND kind = ANY ($2)`;
/** OFFSET makes it look each row up. Where most runs are small, it would scan all of a large one. */
const ROWS_BY_ID = `SELECT found.*
  FROM unnest($2::text[]) wanted_kind, unnest($4::text[]) wanted_key,
    LATERAL (${ROWS_OF_RUN} AND kind = wanted_kind AND key = wanted_key OFFSET 0) found`;

/** A run as it was read. Its `version` changes whenever it is saved. */
export interface VersionedRun extends FoundRun {
  readonly version: string;
}

/** One statement reads the run and its rows, so that they are all from one moment. */
export async function selectRun(
  query: Query,
  runId: string,
  selection: RowSelection,
): Promise<VersionedRun | undefined> {
  const { tables, ids, after = "" } = selection;
  const found = await query<Row | { table: null; id: string; text: string }>(
    `WITH run AS (SELECT xmin AS version, * FROM june_runs WHERE key = $1)
     SELECT NULL AS table, version::text AS id, ${RUN_AS_JSON} AS text FROM run
     UNION ALL ${ids === undefined ? ALL_ROWS : ROWS_BY_ID}`,
    [keyFor(runId), tables, keyFor(after), ...(ids ? [[...new Set(ids)].map(keyFor)] : [])],
  );
  const run = found.find(({ table }) => table === null);
  const rows = found.filter((row) => row.table !== null);
  return run && { run: JSON.parse(run.text) as RunRow, version: run.id, rows };
}

/** What is saved of a run, besides its rows. */
export interface Saving {
  readonly run: RunRow;
  readonly labels: readonly string[] | undefined;
  /** What to notify, if anything. Transactions that do so commit one at a time, across the whole server. */
  readonly news: string | undefined;
}

const UPDATE_RUN = `UPDATE june_runs SET status = $3, epoch = $4, wake_at = $5, details = $6
  WHERE key = $1 AND xmin::text = $2`;
/** The lock is the one that a transaction takes on a run that doesn't exist yet. */
const INSERT_RUN = `INSERT INTO june_runs (key, long_id, status, epoch, wake_at, details)
  SELECT $1, $2, $3, $4, $5, $6 FROM pg_advisory_xact_lock(${lockNumber("'run ' || coalesce($2, $1)")})
  ON CONFLICT DO NOTHING`;
const REPLACE_LABELS = `, unlabelled AS (
    DELETE FROM june_labels WHERE run = (SELECT number FROM saved) AND label <> ALL ($8)
  ), labelled AS (
    INSERT INTO june_labels SELECT unnest($8::text[]), number FROM saved ON CONFLICT DO NOTHING
  )`;

/** Saves the run, in one statement, if it still has this `version` or, with none, still doesn't exist. */
export async function saveRun(
  query: Query,
  runId: string,
  version: string | undefined,
  { run, labels, news }: Saving,
): Promise<boolean> {
  const saved = await query(
    `WITH saved AS (${version === undefined ? INSERT_RUN : UPDATE_RUN} RETURNING number) ${labels ? REPLACE_LABELS : ""}
     SELECT CASE WHEN $7::text IS NOT NULL THEN pg_notify('${CHANNEL}', $7) END FROM saved`,
    [
      keyFor(runId),
      version ?? longId(runId),
      run.status,
      run.epoch,
      run.wakeAt,
      run.details,
      news,
      ...(labels ? [labels] : []),
    ],
  );
  return saved.length > 0;
}

export async function deleteRun(query: Query, runId: string, isNews: boolean): Promise<void> {
  if (isNews) await query("SELECT pg_notify($1, $2)", [CHANNEL, keyFor(runId)]);
  if (await hasTable(query, "june_labels")) {
    const text =
      "DELETE FROM june_labels WHERE run = (SELECT number FROM june_runs WHERE key = $1)";
    await query(text, [keyFor(runId)]);
  }
  await query(
    `WITH run AS (DELETE FROM june_runs WHERE key = $1 RETURNING number)
     DELETE FROM june_records WHERE run = (SELECT number FROM run)`,
    [keyFor(runId)],
  );
}

/** Applies the changes if the run has this epoch, and says whether it has. It needs a transaction. */
export async function applyChanges(
  query: Query,
  runId: string,
  epoch: string | null,
  changes: readonly Change[],
): Promise<boolean> {
  for (const batch of inBatches(changes)) {
    if (!(await applyBatch(query, runId, epoch, batch))) return false;
  }
  return true;
}

/**
 * The same for one batch, in one statement. So it needs no transaction, takes one round trip, and
 * a process cannot freeze in the middle of it.
 */
export async function applyBatch(
  query: Query,
  runId: string,
  epoch: string | null,
  changes: readonly Change[],
): Promise<boolean> {
  const texts = changes.map(({ text }) => text ?? null);
  // A large text is alone in its batch. Putting it in an array would take seconds, here and there.
  const isAlone = texts.length === 1;
  const change = isAlone
    ? "(SELECT *, $6::text FROM unnest($3::text[], $4::text[], $5::text[]) it)"
    : "unnest($3::text[], $4::text[], $5::text[], $6::text[])";
  const rows = `${change} AS c (kind, key, long_id, json)`;
  const held = await query(
    `WITH run AS (
       SELECT number FROM june_runs WHERE key = $1 AND epoch IS NOT DISTINCT FROM $2 FOR UPDATE
     ), deleted AS (
       DELETE FROM june_records r USING run, ${rows}
       WHERE c.json IS NULL AND r.run = number AND r.kind = c.kind AND r.key = c.key
         AND r.kind = ANY ($3) AND r.key = ANY ($4) -- so that no plan scans the whole run
     ), saved AS (
       INSERT INTO june_records SELECT number, c.* FROM run, ${rows} WHERE json IS NOT NULL
       ON CONFLICT (run, kind, key) DO UPDATE SET json = excluded.json
     )
     SELECT FROM run`,
    [
      keyFor(runId),
      epoch,
      changes.map(({ table }) => table),
      changes.map(({ id }) => keyFor(id)),
      changes.map(({ id }) => longId(id)),
      isAlone ? texts[0] : texts,
    ],
  );
  return held.length > 0;
}
