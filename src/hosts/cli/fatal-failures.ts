import type { SavedFailure } from "../../core/data/failure.js";
import { bodyIds, type FailureBody } from "../../core/history/format.js";
import { History } from "../../core/history/reader.js";
import type { RunSummary, Store } from "../../core/ports/store.js";

/** The failures with which a run has ended. It forgets those, to try them again, but its history has them. */
export async function fatalFailures(
  store: Store,
  { runId, status }: RunSummary,
): Promise<Map<string, SavedFailure>> {
  if (status !== "failed") return new Map();
  const history = new History();
  history.add(await store.history(runId, history.after));
  const last = history.starts.at(-1);
  const failed = [...history.attempts].flatMap(([id, attempts]) => {
    const attempt = attempts.at(-1);
    if (
      attempt?.error === undefined ||
      attempt.start !== last ||
      attempt.end !== "failed" ||
      attempt.kind === "scope"
    ) {
      return [];
    }
    return {
      id,
      error: attempt.error,
      bodyId: bodyIds.failure(attempt.start.number, attempt.number),
    };
  });
  const rows = await store.rows(
    runId,
    "history",
    failed.map(({ bodyId }) => bodyId),
  );
  const bodies = new Map(rows.map(({ id, text }) => [id, JSON.parse(text) as FailureBody]));
  return new Map(
    failed.map(({ id, error, bodyId }) => {
      const { causes, reply } = bodies.get(bodyId) ?? {};
      return [id, { ...error, causes, reply }];
    }),
  );
}
