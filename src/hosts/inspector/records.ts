import type { Row } from "../../core/data/snapshot.js";
import type { Store } from "../../core/ports/store.js";

/** One record of a run, if it has that. */
export async function recordOf<T>(
  store: Store,
  runId: string,
  table: Row["table"],
  id: string,
): Promise<T | undefined> {
  const [row] = await store.rows(runId, table, [id]);
  return row && (JSON.parse(row.text) as T);
}
