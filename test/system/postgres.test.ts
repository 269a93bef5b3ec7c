import { postgresStore } from "june/store/postgres";
import { Client } from "pg";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { storeConformance } from "june/testing";
import { selectPage } from "../../src/adapters/store/postgres/pages.js";
import { selectRun } from "../../src/adapters/store/postgres/queries.js";
import { expectToOpenWhole, fixture } from "../support/format-1.js";
import { expectOddValuesToSurvive } from "../support/odd-values.js";
import { proxyTo } from "../support/proxy.js";
import { newPostgresDatabase, sql, stepRow, storeAt } from "../support/stores.js";

describe("conformance", () => {
  let url;
  for (const { name, run } of storeConformance(() => postgresStore(url))) {
    test(name, async () => {
      url = await newPostgresDatabase();
      await run();
    });
  }
});

test("a result of odd values is equal after a resume", async () => {
  await expectOddValuesToSurvive(storeAt(await newPostgresDatabase()));
});

test("a database of format 1 opens whole and resumes", async () => {
  const url = await newPostgresDatabase();
  await sql(url, fixture("postgres.sql"));
  await expectToOpenWhole(storeAt(url));
});

/** What Postgres does for the one statement that `ask` makes. */
async function planOf(url, ask) {
  let plan;
  await ask(async (text, values) => {
    plan = JSON.stringify(await sql(url, `EXPLAIN ANALYZE ${text}`, values));
    return [];
  });
  return plan;
}

test("a wait of a large run is looked up by its id, though most runs are small", async () => {
  const url = await newPostgresDatabase();
  await storeAt(url).open("large");
  await sql(
    url,
    `INSERT INTO june_records SELECT n, 'waits', 'review', NULL, '{}' FROM generate_series(2, 5000) n;
     ANALYZE june_records;
     INSERT INTO june_records SELECT 1, 'waits', n, NULL, '{}' FROM generate_series(1, 1000) n`,
  );
  const selection = { tables: ["waits", "pauses"], ids: ["7", "items/7"] };
  const plan = await planOf(url, (query) => selectRun(query, "large", selection));
  expect(plan).toContain("june_records_pkey");
  expect(plan).not.toContain("Rows Removed");
});

describe("a database without the indexes for pages", () => {
  const INDEXES = "SELECT FROM pg_indexes WHERE indexname LIKE 'june_runs_listed%'";
  const FILTER = { status: "waiting", updatedBefore: Date.UTC(2025, 0, 2), limit: 1 };

  async function newFormatOneDatabase() {
    const url = await newPostgresDatabase();
    await sql(url, fixture("postgres.sql"));
    return url;
  }

  test("gets them, and stays at version 1", async () => {
    const url = await newFormatOneDatabase();
    expect(await storeAt(url).list(FILTER)).toHaveLength(1);
    expect(await sql(url, INDEXES)).toHaveLength(2);
    expect(await sql(url, "SELECT version FROM june_schema")).toEqual([{ version: 1 }]);

    // With one run, Postgres would rather read the table.
    const scanless = `${url}?options=-c%20enable_seqscan%3Doff%20-c%20enable_bitmapscan%3Doff`;
    const plan = await planOf(scanless, (query) =>
      selectPage(query, { updatedBefore: 1, limit: 1 }),
    );
    expect(plan).toMatch(/using june_runs_listed.*Index Cond: [^}]*reverse/);
  });

  test("gives pages all the same if it is read-only", async () => {
    const url = await newFormatOneDatabase();
    const store = storeAt(`${url}?options=-c%20default_transaction_read_only%3Don`);
    expect(await store.list(FILTER)).toHaveLength(1);
    expect(await sql(url, INDEXES)).toEqual([]);
  });
});

test("the tables can be in a schema of their own", async () => {
  const url = await newPostgresDatabase();
  await sql(url, "CREATE SCHEMA runs");
  await storeAt(`${url}?options=-c%20search_path%3Druns`).open("run");
  expect(await sql(url, "SELECT key FROM runs.june_runs")).toEqual([{ key: "run" }]);
});

test("stores that start together on an empty database all work", async () => {
  const url = await newPostgresDatabase();
  await Promise.all(Array.from({ length: 8 }, (_, at) => storeAt(url).open(`run-${at}`)));
  expect(await storeAt(url).list({ status: "running" })).toHaveLength(8);
});

test("200 runs at once share at most 9 connections", async () => {
  const url = await newPostgresDatabase();
  const store = storeAt(url);
  await Promise.all(Array.from({ length: 200 }, (_, at) => store.open(`run-${at}`)));
  const connections = await sql(url, `SELECT ${OF_JUNE}`);
  expect(connections.length).toBeGreaterThan(1);
  expect(connections.length).toBeLessThanOrEqual(9);
});

const OF_JUNE =
  "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'june'";

test("only a run that becomes due, an answer to a held run and a takeover notify", async () => {
  const url = await newPostgresDatabase();
  const store = storeAt(url);
  const heard = [];
  const listener = new Client(url).on("notification", ({ payload }) => heard.push(payload));
  await listener.connect();
  onTestFinished(() => listener.end());
  await listener.query("LISTEN june_runs");

  const quiet = await store.open("quiet");
  // A save that comes this late also brings the run's updatedAt up to date.
  const later = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);
  await quiet.write([stepRow("a")]).finally(() => later.mockRestore());
  await quiet.park([]);
  await store.answer("quiet", "message", 1);
  await (await store.open("quiet")).release("done");
  await store.remove("quiet");

  await store.open("answered");
  await store.answer("answered", "message", 1);
  await store.open("taken");
  await store.open("taken", { takeover: true });
  await expect.poll(() => heard).toEqual(["", "answered", "taken"]);
});

test("a newer schema is refused", async () => {
  const url = await newPostgresDatabase();
  await storeAt(url).list();
  await sql(url, "UPDATE june_schema SET version = 2");
  await expect(storeAt(url).open("run")).rejects.toThrow(/schema version 2.*Upgrade June/);
  expect(await sql(url, "SELECT FROM june_runs")).toEqual([]);
});

test("a read-only database can be read, and refuses a run clearly", async () => {
  const url = await newPostgresDatabase();
  await (await storeAt(url).open("run")).release("done");
  await sql(
    url,
    `ALTER DATABASE ${new URL(url).pathname.slice(1)} SET default_transaction_read_only = on`,
  );
  const store = storeAt(url);
  await expect(store.open("run")).rejects.toMatchObject({
    name: "StoreError",
    message: expect.stringContaining("read-only"),
  });
  expect(await store.list()).toMatchObject([{ status: "done" }]);
});

test("an error names the database and never the password", async () => {
  const url = Object.assign(new URL(await newPostgresDatabase()), {
    password: "s3cret",
    pathname: "typo",
  });
  const error = await storeAt(url.href)
    .list()
    .catch((thrown) => thrown);
  expect(error.name).toBe("StoreError");
  expect(error.message).toContain(`${url.host}/typo`);
  expect(error.message).not.toContain("s3cret");
  expect(() => postgresStore("password=s3cret")).toThrow(/but got other text\.$/);
  expect(() => postgresStore(undefined)).toThrow(/but got undefined\.$/);
});

test("a dropped connection loses the lock and nothing else, and the store recovers", async () => {
  const line = await proxyTo(await newPostgresDatabase());
  const store = storeAt(line.url);
  const lost = [];
  const lease = await store.open("run", { onLost: (error) => lost.push(error) });
  await lease.write([stepRow("a")]);
  line.cut();
  await expect(lease.write([stepRow("b")])).rejects.toMatchObject({ name: "StoreError" });
  await expect(lease.release("failed")).rejects.toMatchObject({ name: "StoreError" });
  expect(lost).toMatchObject([{ name: "StoreError", message: expect.stringContaining("lock") }]);

  line.mend();
  expect((await store.open("run")).rows).toEqual([stepRow("a")]);
});

test("a holder hears at once that the server ended its session", async () => {
  const url = await newPostgresDatabase();
  const lost = [];
  await storeAt(url).open("run", { onLost: (error) => lost.push(error.name) });
  await sql(url, `SELECT pg_terminate_backend(pid) ${OF_JUNE}`);
  await expect.poll(() => lost).toEqual(["StoreError"]);
  await expect.poll(() => storeAt(url).list()).toMatchObject([{ status: "interrupted" }]);
});
