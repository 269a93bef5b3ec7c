import type { StepEntry } from "../../core/data/snapshot.js";
import { decodeValue } from "../../core/data/value.js";
import { bodyIds, type FailureBody } from "../../core/history/format.js";
import { readPrompt } from "../../core/history/prompts.js";
import type { Store } from "../../core/ports/store.js";
import type { AttemptQuery, ShownAttempt, ShownStep } from "./protocol.js";
import { recordOf } from "./records.js";

export async function showAttempt(store: Store, query: AttemptQuery): Promise<ShownAttempt> {
  const { runId, start, chunk, number } = query;
  const [asked, replaced, failure] = await Promise.all([
    readPrompt(store, runId, chunk, number),
    replacedEntry(store, query),
    recordOf<FailureBody>(store, runId, "history", bodyIds.failure(start, number)),
  ]);
  return { asked, replaced: replaced && showEntry(replaced), failure };
}

export function showEntry(entry: StepEntry): ShownStep["saved"] {
  return { result: decodeValue(entry), cacheKey: entry.cacheKey };
}

/** A result is kept under the start that replaced it, and its time says which attempt made it. */
async function replacedEntry(
  store: Store,
  { runId, id, start, replaced }: AttemptQuery,
): Promise<StepEntry | undefined> {
  if (replaced === undefined) return undefined;
  const { from, to, byStart } = replaced;
  const ids = Array.from({ length: byStart - start + 1 }, (_, at) =>
    bodyIds.result(start + at, id),
  );
  const rows = await store.rows(runId, "history", ids);
  return rows
    .map((row) => ({ isLater: row.id !== ids[0], entry: JSON.parse(row.text) as StepEntry }))
    .find(({ isLater, entry: { at } }) => (at ? from <= at && at <= to : isLater))?.entry;
}
