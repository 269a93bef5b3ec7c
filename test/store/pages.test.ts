import { createStore, memoryStore } from "june/core";
import Database from "libsql";
import { expect, onTestFinished, test, vi } from "vitest";
import { selectPage } from "../../src/adapters/store/sqlite/pages.js";
import { memoryBackend } from "../../src/core/store/memory.js";
import { fixture } from "../support/format-1.js";
import { newSqliteFile, storeAt } from "../support/stores.js";

const FILTER = { status: "waiting", updatedBefore: Date.UTC(2025, 0, 2), limit: 1 };

function newFormatOneFile() {
  const file = newSqliteFile();
  const db = new Database(file);
  onTestFinished(() => void db.close());
  db.exec(`${fixture("sqlite.sql")}; PRAGMA journal_mode = WAL`);
  return { file, db };
}

test.for([
  [{ limit: 0 }, "limit must be a whole number"],
  [{ limit: 1.5 }, "limit must be a whole number"],
  [{ limit: "10" }, "limit must be a whole number"],
  [{ after: "" }, "after must be the runId"],
  [{ after: { runId: "a" } }, "after must be the runId"],
  [{ newestFirst: "false" }, "newestFirst must be true or false"],
  [{ updatedBefore: "2025-01-01" }, "updatedBefore must be a Date"],
  [{ updatedBefore: new Date(Number.NaN) }, "updatedBefore must be a Date"],
])("list refuses %o", async ([filter, message]) => {
  await expect(memoryStore().list(filter)).rejects.toMatchObject({
    name: "UsageError",
    message: expect.stringContaining(message),
  });
});

test.for([
  ["memory", memoryStore],
  ["SQLite", () => storeAt(newSqliteFile())],
  ["a backend with no listPage", () => createStore({ ...memoryBackend(), listPage: undefined })],
] as const)("a part of an id is taken as text, in either case, on %s", async ([, make]) => {
  const store = make();
  for (const runId of ["Plan-1", "100%", 'say "a.b"', "line\nbreak", "axb"]) {
    await (await store.open(runId)).park([]);
  }
  const found = async (idPart) =>
    (await store.list({ idPart, limit: 1, newestFirst: true })).map(({ runId }) => runId);
  expect(await Promise.all(["pLAN", "%", "a.b", '"', "\n", "_", "\\"].map(found))).toEqual([
    ["Plan-1"],
    ["100%"],
    ['say "a.b"'],
    ['say "a.b"'],
    ["line\nbreak"],
    [],
    [],
  ]);
});

test("a page reads no run but its own, even from a backend that has no listPage", async () => {
  const backend = memoryBackend();
  const read = vi.fn(backend.read);
  const store = createStore({ ...backend, read, listPage: undefined });
  for (const runId of "abcdef") await (await store.open(runId)).park([]);
  read.mockClear();
  await store.list({ after: "b", limit: 2 });
  expect(read.mock.calls.map(([runId]) => runId)).toEqual(["c", "d"]);
});

test("a SQLite file of format 1 gets indexes that its pages come from, and keeps its version", async () => {
  const { file, db } = newFormatOneFile();
  expect(await storeAt(file).list(FILTER)).toHaveLength(1);
  expect(db.prepare("SELECT * FROM pragma_user_version, runs").all()).toMatchObject([
    { user_version: 1 },
  ]);

  function planOf(query) {
    let plan;
    function all(sql, values) {
      if (!sql.includes("LIMIT")) return db.prepare(sql.replace("june.", "")).all();
      plan = db.prepare(`EXPLAIN QUERY PLAN ${sql}`).all(values);
      return [];
    }
    selectPage({ all }, query);
    return plan.map(({ detail }) => detail).join("; ");
  }
  expect(planOf(FILTER)).toBe("SEARCH runs USING INDEX runs_listed_by_status (status=?)");
  expect(planOf({ updatedBefore: 1, limit: 1 })).toBe("SCAN runs USING INDEX runs_listed");
});

test("one that another process is writing to gives pages without waiting for the indexes", async () => {
  const { file, db } = newFormatOneFile();
  db.exec("BEGIN IMMEDIATE");
  const store = storeAt(file);
  expect(await store.list({ ...FILTER, status: undefined })).toHaveLength(1);
  db.exec("ROLLBACK");
  await (await store.open("new")).release("done");
  expect(await store.list({ newestFirst: true, limit: 1 })).toMatchObject([{ runId: "new" }]);
});
