import type { Change, Row } from "../data/snapshot.js";
import type { FoundRun, RowSelection, StoreBackend } from "../ports/store-backend.js";
import type { Store } from "../ports/store.js";
import { createStore } from "./create.js";
import { memoryCache } from "./memory-cache.js";
import { type DatedRun, pageOf, updatedAtOf } from "./page.js";
import { isNewsToHolder, keepAlive, Watchers } from "./watchers.js";

type TextByTable = Map<Row["table"], Map<string, string>>;

/** A store that lasts as long as its process, with the same rules as the durable ones. */
export function memoryStore(): Store {
  return createStore(memoryBackend());
}

/** No call awaits anything, which is all that it takes to make each one atomic. */
export function memoryBackend(): StoreBackend {
  const runs = new Map<string, DatedRun & { tables: TextByTable }>();
  const locks = new Set<string>();
  const watchers = new Watchers(keepAlive);

  function find(runId: string, selection: RowSelection): FoundRun | undefined {
    const entry = runs.get(runId);
    return entry && { run: entry.run, rows: select(entry.tables, selection) };
  }

  return {
    name: "memory",
    ...memoryCache(),
    read: async (runId, selection) => find(runId, selection),

    async transact(runId, selection, decide) {
      const found = find(runId, selection);
      const update = decide(found);
      if (update === undefined) return;
      if (update === "remove") runs.delete(runId);
      else {
        const before = runs.get(runId);
        const { run, labels = before?.labels ?? [] } = update;
        const tables: TextByTable = before?.tables ?? new Map();
        apply(tables, update.changes);
        runs.set(runId, { runId, run, updatedAt: updatedAtOf(run), labels, tables });
      }
      if (isNewsToHolder(found, update)) watchers.notify(runId);
    },

    async write(runId, epoch, changes) {
      const entry = runs.get(runId);
      if (entry?.run.epoch !== epoch) return false;
      apply(entry.tables, changes);
      return true;
    },

    list: async (filter) => pageOf([...runs.values()], filter),
    listPage: async (query) => pageOf([...runs.values()], query),

    async lock(epoch) {
      locks.add(epoch);
      return async () => void locks.delete(epoch);
    },

    isLocked: async (epoch) => locks.has(epoch),
    watch: (runId, listener) => watchers.add(runId, listener),
    close: async () => watchers.clear(),
  };
}

function select(stored: TextByTable, { tables, ids, after }: RowSelection): Row[] {
  const rows: Row[] = [];
  for (const table of tables) {
    const texts = stored.get(table);
    for (const id of new Set(ids ?? texts?.keys())) {
      const text = texts?.get(id);
      if (text !== undefined && (after === undefined || id > after)) rows.push({ table, id, text });
    }
  }
  return rows;
}

function apply(stored: TextByTable, changes: readonly Change[]): void {
  for (const { table, id, text } of changes) {
    const texts = stored.get(table) ?? new Map<string, string>();
    stored.set(table, texts);
    if (text === undefined) texts.delete(id);
    else texts.set(id, text);
  }
}
