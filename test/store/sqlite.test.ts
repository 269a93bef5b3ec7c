import {
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { sqliteStore } from "june/store/sqlite";
import Database from "libsql";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { until } from "../support/steps.js";
import { newSqliteFile, stepRow, storeAt } from "../support/stores.js";

async function fileWithRun(rows = [stepRow("a")]) {
  const file = newSqliteFile();
  const store = sqliteStore(file);
  const lease = await store.open("run");
  await lease.write(rows);
  await lease.release("done");
  await store.close();
  // A copy of the one file is all there is to a closed store, and no connection lingers on it.
  const copy = newSqliteFile();
  copyFileSync(file, copy);
  return copy;
}

function exec(file, sql) {
  const db = new Database(file);
  db.exec(sql);
  db.close();
  return file;
}

test("the first run creates the folder and the file, and reading creates neither", async () => {
  const file = join(dirname(newSqliteFile()), "new folder", "ann's runs?.db");
  const store = sqliteStore(pathToFileURL(file));
  expect([await store.list(), await store.snapshot("run")]).toEqual([[], undefined]);
  expect(existsSync(dirname(file))).toBe(false);
  await (await store.open("run")).release("done");
  await store.close();
  expect(readdirSync(`${file}-locks`)).toEqual([]);
  expect(await storeAt(file).list()).toMatchObject([{ runId: "run", status: "done" }]);
});

test.for([undefined, "", ":memory:", "a\0b"])("%j is no path", (path) => {
  expect(() => sqliteStore(path)).toThrow(/needs the path of a file/);
});

test("a run is locked under every name of its file", async () => {
  const file = await fileWithRun();
  const link = newSqliteFile();
  symlinkSync(file, link);
  await storeAt(file).open("run");
  await expect(storeAt(link).open("run")).rejects.toMatchObject({ name: "RunLockedError" });
});

test("a write waits for another program's transaction without blocking the process", async () => {
  const file = await fileWithRun();
  const store = storeAt(file);
  const lease = await store.open("run");
  const db = new Database(file);
  db.exec("BEGIN IMMEDIATE");
  const write = lease.write([stepRow("b")]);
  expect(await Promise.race([write, delay(30, "still waiting")])).toBe("still waiting");
  db.exec("COMMIT");
  db.close();
  await write;
  await lease.release("done");
  expect(Object.keys((await store.snapshot("run")).steps)).toEqual(["a", "b"]);
});

test("a write gives up on a file that stays busy, and the store works once it is free", async () => {
  const file = await fileWithRun();
  const store = storeAt(file);
  const lease = await store.open("run");
  const db = new Database(file);
  db.exec("BEGIN IMMEDIATE");
  let nowMs = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (nowMs += 10_000));
  await expect(lease.write([stepRow("b")]).finally(() => clock.mockRestore())).rejects.toThrow(
    /Could not write to .* database is locked/,
  );
  db.exec("COMMIT");
  db.close();
  await lease.release("failed");
  expect(await storeAt(file).list()).toMatchObject([{ status: "failed" }]);
});

test("a write that fails part of the way saves nothing", async () => {
  const file = exec(
    await fileWithRun(),
    "CREATE TRIGGER fail BEFORE INSERT ON records WHEN new.id = 'bad' BEGIN SELECT raise(ABORT, 'no'); END",
  );
  const store = storeAt(file);
  const lease = await store.open("run");
  for (const first of [stepRow("b"), { table: "steps", id: "a" }]) {
    await expect(lease.write([first, stepRow("bad")])).rejects.toMatchObject({
      name: "StoreError",
    });
  }
  await lease.write([stepRow("c")]);
  expect(Object.keys((await store.snapshot("run")).steps)).toEqual(["a", "c"]);
});

test("a plain step takes under 130 bytes more than its result", async () => {
  const result = "x".repeat(198);
  const file = await fileWithRun(
    Array.from({ length: 2000 }, (_, at) => stepRow(`step-${at}`, result)),
  );
  expect(readFileSync(file).length / 2000 - JSON.stringify(result).length).toBeLessThan(130);
});

test("closing a store closes its file, so that a copy ends no lock that a later store counts on", async () => {
  const file = newSqliteFile();
  const store = sqliteStore(file);
  await (await store.open("run")).release("done");
  expect(existsSync(`${file}-shm`)).toBe(true);
  await store.close();
  // Only the last connection to close removes these.
  expect([existsSync(`${file}-shm`), existsSync(`${file}-wal`)]).toEqual([false, false]);
});

test("the log stays short, and is moved into the file only while writers are shut out", async () => {
  const file = await fileWithRun();
  const lease = await storeAt(file).open("run");
  const { exec: original } = Database.prototype;
  const other = new Database(file);
  const refusals = [];
  const spy = vi.spyOn(Database.prototype, "exec").mockImplementation(function (sql) {
    try {
      if (sql.includes("wal_checkpoint")) original.call(other, "BEGIN IMMEDIATE; ROLLBACK");
    } catch (error) {
      refusals.push(error.code);
    }
    return original.call(this, sql);
  });
  onTestFinished(() => spy.mockRestore());
  const sizes = [];
  for (let at = 0; at < 5; at++) {
    await lease.write([stepRow(`large-${at}`, "x".repeat(3_000_000))]);
    sizes.push(
      [statSync(file).size, statSync(`${file}-wal`).size].map((it) => Math.round(it / 1e6)),
    );
    await delay(25);
  }
  other.close();
  expect(sizes.join(" ")).toBe("0,3 0,6 6,4 6,6 12,4");
  expect(refusals).toEqual(["SQLITE_BUSY", "SQLITE_BUSY"]);
});

test("a watch stops asking while nothing is written, and wakes when something is", async () => {
  const file = await fileWithRun();
  const lease = await storeAt(file).open("run");
  const heard = vi.fn();
  onTestFinished(lease.watch(heard));
  const spy = vi.spyOn(Database.prototype, "exec");
  onTestFinished(() => spy.mockRestore());
  const looks = () => spy.mock.calls.filter(([sql]) => sql === "BEGIN DEFERRED").length;
  await until(() => looks() === 5);
  await delay(300);
  expect(looks()).toBe(5);

  heard.mockClear();
  exec(file, "UPDATE runs SET revision = revision + 1");
  // A look after a rest would come alone.
  await until(() => looks() >= 8);
  expect(heard).toHaveBeenCalledOnce();
}, 10_000);

test.for(["runs SET details", "runs SET status", "records SET json", "records SET id"])(
  "bytes that are no text are a StoreError: %s",
  async (place) => {
    const file = exec(await fileWithRun(), `UPDATE ${place} = CAST(x'7bff7d' AS TEXT)`);
    await expect(storeAt(file).snapshot("run")).rejects.toMatchObject({ name: "StoreError" });
  },
);

describe("one clear error, and the file left as it was, for", () => {
  const written = (file, content) => (writeFileSync(file, content), file);
  const cases = [
    ["a text file", () => written(newSqliteFile(), "Shopping list\n".repeat(20)), /not a database/],
    ["a very short file", () => written(newSqliteFile(), "x"), /not a database/],
    [
      "another program's database",
      () => exec(newSqliteFile(), "CREATE TABLE runs (km)"),
      /not June's/,
    ],
    [
      "a newer schema",
      async () => exec(await fileWithRun(), "PRAGMA user_version = 2"),
      /schema version 2.*Upgrade June/,
    ],
    [
      "a file that was cut short",
      async () => written(newSqliteFile(), readFileSync(await fileWithRun()).subarray(0, 9000)),
      /malformed/,
    ],
    [
      "a file with overwritten pages",
      async () => written(newSqliteFile(), readFileSync(await fileWithRun()).fill(0xab, 4096)),
      /malformed/,
    ],
  ];

  test.for(cases)("%s", async ([, prepare, message]) => {
    const file = await prepare();
    const before = readFileSync(file);
    const store = storeAt(file);
    for (const call of [
      () => store.open("run"),
      () => store.list(),
      () => store.answer("run", "b", 1),
    ]) {
      const error = await call().catch((thrown) => thrown);
      expect(error).toMatchObject({ name: "StoreError", message: expect.stringMatching(message) });
      expect(error.message).toContain(file);
    }
    await store.close();
    expect(readFileSync(file).equals(before)).toBe(true);
  });
});

test("a folder in place of the file is a StoreError", async () => {
  await expect(storeAt(dirname(newSqliteFile())).open("run")).rejects.toMatchObject({
    name: "StoreError",
  });
});

test("a record that is no JSON any more is a StoreError", async () => {
  const file = exec(await fileWithRun(), "UPDATE records SET json = '{\"cache'");
  await expect(storeAt(file).snapshot("run")).rejects.toMatchObject({ name: "StoreError" });
});
