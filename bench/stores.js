// npm run bench:stores
// What a page of `list` costs among 50,000 runs, and an answer among 10,000 open waits.
import { randomUUID } from "node:crypto";
import { approval, memoryStore, workflow } from "june/core";
import { postgresStore } from "june/store/postgres";
import { sqliteStore } from "june/store/sqlite";
import Database from "libsql";
import { Client } from "pg";
import { medianBy, newFile, show, table, within } from "./harness.js";

const RUNS = 50_000;
const WAITS = 10_000;
const PAGE = 50;
const MODELS = 500;

async function medianMs(call) {
  const samples = [];
  for (let round = 0; round < 21; round++) {
    const started = performance.now();
    await call(round);
    samples.push({ ms: performance.now() - started });
  }
  return medianBy(samples, "ms").ms;
}

/** Makes the first runs. One in 500 has failed, and the others wait for an approval. */
async function fill(store, count) {
  const wait = { kind: "approval", stepId: "review", status: "open", token: "t", wakeAt: 2e12 };
  for (let at = 0; at < count; at++) {
    const lease = await store.open(`run-${at}`, { input: { text: "x".repeat(200) } });
    await lease.write([{ table: "waits", id: "review", text: JSON.stringify(wait) }]);
    await (at % MODELS === 0 ? lease.release("failed") : lease.park(["review"]));
  }
}

/** Makes the rest as copies of those, since a commit for each would take minutes. */
const copies = (runs, records, id) => `
  WITH RECURSIVE later (n) AS (SELECT ${MODELS} UNION ALL SELECT n + 1 FROM later WHERE n + 1 < ${RUNS})
  INSERT INTO ${runs} (${id}, status, wake_at, details)
  SELECT 'run-' || n, status, wake_at, details FROM later JOIN ${runs} ON ${id} = 'run-' || (n % ${MODELS})
  ORDER BY n;
  INSERT INTO ${records} (run, kind, ${id}, json)
  SELECT number, kind, model.${id}, json FROM ${runs}, ${records} model
  WHERE run = 1 AND number NOT IN (SELECT run FROM ${records})`;

const PAGES = [
  { name: "the first page", filter: {}, length: PAGE },
  {
    name: "`newestFirst`, `after` a run in the middle",
    filter: { newestFirst: true, after: "run-25000" },
    length: PAGE,
  },
  { name: "a `status` that 1 in 500 has", filter: { status: "failed" }, length: PAGE },
  { name: "an `updatedBefore` that all pass", filter: { updatedBefore: 2e12 }, length: PAGE },
  { name: "an `updatedBefore` that none passes", filter: { updatedBefore: 0 }, length: 0 },
  { name: "the same, with a `status`", filter: { updatedBefore: 0, status: "waiting" }, length: 0 },
  { name: "a `dueBefore` that nearly all pass", filter: { dueBefore: 2e12 }, length: PAGE },
  { name: "a `dueBefore` that none passes", filter: { dueBefore: 0 }, length: 0 },
];

/** What the inspector's search asks of `list`. At worst it looks at every id. */
const SEARCHES = [
  { name: "a part of an id that one run has", filter: { idPart: "N-12345" }, length: 1 },
  { name: "the same, with a status", filter: { idPart: "N-12345", status: "waiting" }, length: 1 },
];

async function measure(store, addCopies) {
  const figures = new Map();
  await fill(store, addCopies ? MODELS : RUNS);
  await addCopies?.();
  const listMs = ({ name, filter, length }, order) =>
    medianMs(async () => {
      const page = await store.list({ ...filter, ...order, limit: PAGE });
      if (page.length !== length) throw new Error(`${name} gave ${page.length} runs.`);
    });
  for (const page of PAGES) {
    figures.set(`\`list\`: ${page.name}`, within(await listMs(page), 20, 1));
  }
  for (const search of SEARCHES) {
    const ms = await listMs(search, { newestFirst: true });
    figures.set(`the inspector: ${search.name}`, within(ms, 100, 1));
  }
  const reviews = (ctx) =>
    Promise.all(Array.from({ length: WAITS / 2 }, (_, at) => ctx.step(`${at}`, approval("Go?"))));
  const both = (ctx) => Promise.all([reviews(ctx), ctx.scope("items", reviews)]);
  await workflow(both, { store, runId: "waits" });
  for (const [name, prefix] of Object.entries({ unscoped: "", scoped: "items/" })) {
    const ms = await medianMs((at) => store.answer("waits", prefix + at, { approved: true }));
    figures.set(`\`answer\`: ${name}`, show(ms, 2));
  }
  await store.close();
  return figures;
}

function measureSqlite(file) {
  return measure(sqliteStore(file), () => new Database(file).exec(copies("runs", "records", "id")));
}

async function measurePostgres(server) {
  const admin = new Client(server);
  const name = `june_${randomUUID().replaceAll("-", "")}`;
  await admin.connect();
  await admin.query(`CREATE DATABASE ${name}`);
  try {
    const url = Object.assign(new URL(server), { pathname: name }).href;
    return await measure(postgresStore(url), async () => {
      const client = new Client(url);
      await client.connect();
      await client.query(`${copies("june_runs", "june_records", "key")}; ANALYZE`);
      await client.end();
    });
  } finally {
    await admin.query(`DROP DATABASE ${name} WITH (FORCE)`);
    await admin.end();
  }
}

const columns = [
  await measure(memoryStore()),
  await measureSqlite(newFile()),
  await measurePostgres(process.env.JUNE_TEST_POSTGRES_URL),
];
const row = table("Median ms", ["Call", "Memory", "SQLite", "Postgres"]);
for (const name of columns[0].keys()) row(name, ...columns.map((figures) => figures.get(name)));
