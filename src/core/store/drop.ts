import { quote, UsageError } from "../data/errors.js";
import { type Change, change, type Row, TABLES } from "../data/snapshot.js";
import type { Gateway } from "./gateway.js";
import { stepOfPiece } from "./pieces.js";
import { recordsOf } from "./rows.js";
import { dueBy, notFound } from "./runs.js";
import { transactUndriven } from "./undriven.js";

const OF_STEPS = { tables: TABLES.filter((table) => table !== "spend") };

/** Deletes these steps so that they run again. */
export function dropSteps(gateway: Gateway, runId: string, ids: readonly string[]): Promise<void> {
  return transactUndriven(gateway, runId, OF_STEPS, (found, now) => {
    if (!found) throw notFound(runId);
    const rows = rowsOfSteps(runId, found.rows, ids);
    return { run: dueBy(found.run, now), changes: [...rows.map(deletion), ...markersFor(rows)] };
  });
}

/** Deletes steps that a finished run no longer reaches. One that comes back may be found in the cache. */
export function pruneSteps(gateway: Gateway, runId: string, ids: readonly string[]): Promise<void> {
  return transactUndriven(gateway, runId, OF_STEPS, (found) => {
    if (!found) throw notFound(runId);
    if (found.run.status !== "done") {
      throw new UsageError(`Run ${quote(runId)} has work left. Finish it, then prune it.`);
    }
    return { run: found.run, changes: rowsOfSteps(runId, found.rows, ids).map(deletion) };
  });
}

/** Every row of these steps, the waits of their tools and the answers to those included. */
function rowsOfSteps(runId: string, rows: readonly Row[], ids: readonly string[]): Row[] {
  const waits = recordsOf("waits", rows);
  const stepOf = (row: Row): string =>
    (["waits", "answers"].includes(row.table) ? waits.get(row.id)?.stepId : stepOfPiece(row)) ??
    row.id;
  const steps = new Set(rows.map(stepOf));
  for (const id of ids) {
    if (steps.has(id)) continue;
    throw new UsageError(
      `Run ${quote(runId)} has saved nothing for a step ${quote(id)}, so nothing was dropped. ` +
        "Its snapshot shows the ids that it has.",
    );
  }
  const wanted = new Set(ids);
  return rows.filter((row) => wanted.has(stepOf(row)));
}

function deletion({ table, id }: Row): Change {
  return { table, id };
}

/** A result that a cache may have leaves a marker, or the next start would take it from there. */
function markersFor(rows: readonly Row[]): Change[] {
  const cached = [...recordsOf("steps", rows)].filter(([, entry]) => entry.cached);
  const droppedBefore = [...recordsOf("pauses", rows)].filter(([, pause]) => pause.dropped);
  return [...cached, ...droppedBefore].map(([id, { cacheKey }]) =>
    change("pauses", id, { cacheKey, state: {}, waits: [], dropped: true }),
  );
}
