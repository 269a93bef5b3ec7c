import { quote, UsageError } from "../data/errors.js";
import { checkFields } from "../data/fields.js";
import { checkDuration } from "../data/limits.js";
import { type Change, change, type Row, rowsToSnapshot, TABLES } from "../data/snapshot.js";
import type { CacheSize } from "../ports/cache.js";
import type { StoreBackend } from "../ports/store-backend.js";
import type { CacheLimits, Store } from "../ports/store.js";
import { answer } from "./answer.js";
import { StoreCacheSession } from "./cache-session.js";
import { correct } from "./correct.js";
import { Gateway } from "./gateway.js";
import { openRun } from "./lease.js";
import { listRuns } from "./list.js";
import { joinPieces, stepOfPiece } from "./pieces.js";
import { runQueues } from "./queues.js";
import { removeRun } from "./remove.js";
import { byId, recordsOf } from "./rows.js";
import { dueBy, notFound } from "./runs.js";
import { transactUndriven } from "./undriven.js";

/** Makes a store of a backend, adding June's rules: locks, epochs, forks, answers and parking. */
export function createStore(backend: StoreBackend): Store {
  const gateway = new Gateway(backend);
  return {
    open: (runId, options = {}) => openRun(gateway, runId, options),
    list: (filter = {}) => listRuns(gateway, filter),
    answer: (runId, id, value, options) => answer(gateway, runId, id, value, options),
    drop: (runId, id) => drop(gateway, runId, Array.isArray(id) ? id : [id]),
    correct: (runId, id, given, preview) => correct(gateway, runId, id, given, preview),
    remove: (runId) => removeRun(gateway, runId),
    queues: runQueues(gateway),
    pruneCache: (limits) => pruneCache(gateway, limits),
    measureCache: () => gateway.onCache("read", (cache) => cache.measureCache()),
    close: () => gateway.close(),

    openCache() {
      gateway.checkCache();
      return new StoreCacheSession(gateway);
    },

    snapshot: (runId) =>
      gateway.read(runId, { tables: TABLES }, ({ run, rows }) =>
        rowsToSnapshot(run.nonce, joinPieces(rows).rows),
      ),

    history: async (runId, after) =>
      (await gateway.read(runId, { tables: ["history"], after }, ({ rows }) =>
        rows.toSorted(byId),
      )) ?? [],

    rows: (runId, table, ids) => readRows(gateway, runId, table, ids),

    peek: async (runId, tables) =>
      (await gateway.read(runId, { tables }, ({ run, rows }) => ({
        rows,
        openedAt: run.openedAt,
      }))) ?? { rows: [] },

    recode: (runId, byId) =>
      transactUndriven(gateway, runId, { tables: ["steps"], ids: [...byId.keys()] }, (found) => {
        if (!found) throw notFound(runId);
        const entries = [...recordsOf("steps", found.rows)];
        const changes = entries.map(([id, entry]) =>
          change("steps", id, { ...entry, code: byId.get(id) }),
        );
        return { run: found.run, changes };
      }),
  };
}

async function readRows(
  gateway: Gateway,
  runId: string,
  table: Row["table"],
  ids: readonly string[] | undefined,
): Promise<Row[]> {
  // A pause may be in pieces, which have other ids.
  const selection = { tables: [table], ids: table === "pauses" ? undefined : ids };
  const rows = (await gateway.read(runId, selection, (it) => joinPieces(it.rows).rows)) ?? [];
  const wanted = ids && new Set(ids);
  return wanted ? rows.filter(({ id }) => wanted.has(id)) : rows;
}

function drop(gateway: Gateway, runId: string, ids: readonly string[]): Promise<void> {
  const tables = TABLES.filter((table) => table !== "spend");
  return transactUndriven(gateway, runId, { tables }, (found, now) => {
    if (!found) throw notFound(runId);
    return { run: dueBy(found.run, now), changes: deletions(runId, found.rows, ids) };
  });
}

/**
 * Deletes every row of these steps, the waits of their tools and the answers to those included. A
 * result that a cache may have leaves a marker, or the next start would take it from there.
 */
function deletions(runId: string, rows: readonly Row[], ids: readonly string[]): Change[] {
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
  const dropped = new Set(ids);
  const own = rows.filter((row) => dropped.has(stepOf(row)));
  const cached = [...recordsOf("steps", own)].filter(([, entry]) => entry.cached);
  const droppedBefore = [...recordsOf("pauses", own)].filter(([, pause]) => pause.dropped);
  const markers = [...cached, ...droppedBefore].map(([id, { cacheKey }]) =>
    change("pauses", id, { cacheKey, state: {}, waits: [], dropped: true }),
  );
  return [...own.map(({ table, id }) => ({ table, id })), ...markers];
}

async function pruneCache(gateway: Gateway, limits: CacheLimits): Promise<CacheSize> {
  checkFields(limits, "The argument of pruneCache", ["maxAgeMs", "maxBytes"]);
  const { maxAgeMs, maxBytes } = limits;
  checkDuration(maxAgeMs, "The maxAgeMs of pruneCache");
  if (maxBytes !== undefined && !(Number.isSafeInteger(maxBytes) && maxBytes >= 0)) {
    throw new UsageError(
      `The maxBytes of pruneCache must be a whole number, 0 or more, but is ${quote(maxBytes)}.`,
    );
  }
  // An entry that was used exactly `maxAgeMs` ago goes too, so 0 empties the cache.
  const usedBefore = maxAgeMs === undefined ? undefined : Math.floor(Date.now() - maxAgeMs) + 1;
  return gateway.onCache("prune", (cache) => cache.pruneCache({ usedBefore, maxBytes }));
}
