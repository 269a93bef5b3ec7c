import { quote, UsageError } from "../data/errors.js";
import { checkFields } from "../data/fields.js";
import { checkDuration } from "../data/limits.js";
import { change, type Row, rowsToSnapshot, TABLES } from "../data/snapshot.js";
import type { CacheSize } from "../ports/cache.js";
import type { StoreBackend } from "../ports/store-backend.js";
import type { CacheLimits, Store } from "../ports/store.js";
import { answer } from "./answer.js";
import { StoreCacheSession } from "./cache-session.js";
import { correct } from "./correct.js";
import { dropSteps, pruneSteps } from "./drop.js";
import { Gateway } from "./gateway.js";
import { openRun } from "./lease.js";
import { listRuns } from "./list.js";
import { joinPieces } from "./pieces.js";
import { runQueues } from "./queues.js";
import { removeRun } from "./remove.js";
import { byId, recordsOf } from "./rows.js";
import { notFound } from "./runs.js";
import { transactUndriven } from "./undriven.js";

/** Makes a store of a backend, adding June's rules: locks, epochs, forks, answers and parking. */
export function createStore(backend: StoreBackend): Store {
  const gateway = new Gateway(backend);
  return {
    open: (runId, options = {}) => openRun(gateway, runId, options),
    list: (filter = {}) => listRuns(gateway, filter),
    answer: (runId, id, value, options) => answer(gateway, runId, id, value, options),
    drop: (runId, id) => dropSteps(gateway, runId, Array.isArray(id) ? id : [id]),
    prune: (runId, ids) => pruneSteps(gateway, runId, ids),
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
