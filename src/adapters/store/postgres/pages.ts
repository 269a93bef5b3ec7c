import type { Row } from "../../../core/data/snapshot.js";
import type { ListedRun, PageQuery, RunRow } from "../../../core/ports/store-backend.js";
import type { Query } from "./connection.js";
import { keyFor, RUN_AS_JSON } from "./queries.js";
import { UPDATED_AT } from "./schema.js";

/** A run, which has no `table`, or one of its rows. */
type Found = { readonly number: string } & (Row | { table: null; id: string; text: string });

/** Runs with these statuses come with their rows, which saves the store a round trip for each. */
const WITH_ROWS: readonly RunRow["status"][] = ["waiting", "failed", "aborted"];

export async function selectPage(query: Query, page: PageQuery): Promise<ListedRun[]> {
  const { idPart, status, dueBefore, updatedBefore, labels = [], newestFirst, after, limit } = page;
  const hasLabels = labels.map(
    (_, at) => `AND number IN (SELECT run FROM june_labels WHERE label = $${8 + at})`,
  );
  const order = `ORDER BY number ${newestFirst ? "DESC" : ""}`;
  const found = await query<Found>(
    `WITH page AS (
       SELECT * FROM june_runs
       WHERE ($1::text IS NULL OR status = $1)
         AND ($2::float8 IS NULL OR wake_at <= $2)
         AND ($3::float8 IS NULL OR ${UPDATED_AT} < $3)
         AND ($4::text IS NULL OR number ${newestFirst ? "<" : ">"} (SELECT number FROM june_runs WHERE key = $4))
         AND ($7::text IS NULL OR strpos(lower(coalesce(long_id, key) COLLATE "C"), lower($7 COLLATE "C")) > 0)
         ${hasLabels.join(" ")}
       ${order} LIMIT $5
     )
     SELECT number, NULL AS table, coalesce(long_id, key) AS id, ${RUN_AS_JSON} AS text FROM page
     UNION ALL
     SELECT number, record.* FROM page, LATERAL (
       SELECT kind, coalesce(long_id, key), json FROM june_records
       WHERE run = number AND kind IN ('waits', 'answers') OFFSET 0 -- so that no plan scans all records
     ) record WHERE status = ANY ($6)
     ${order}, "table" NULLS FIRST`,
    [status, dueBefore, updatedBefore, after && keyFor(after), limit, WITH_ROWS, idPart, ...labels],
  );
  const runs: ListedRun[] = [];
  for (const { table, id, text } of found) {
    if (table === null) {
      const run = JSON.parse(text) as RunRow;
      runs.push({ runId: id, run, rows: WITH_ROWS.includes(run.status) ? [] : undefined });
    } else runs.at(-1)?.rows?.push({ table, id, text });
  }
  return runs;
}
