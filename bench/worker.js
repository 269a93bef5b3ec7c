// npm run bench:worker
// The embedded worker among 100,000 parked runs, and its runs a second beside DBOS's.
import assert from "node:assert/strict";
import { execFileSync, fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { cpus } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import { postgresStore } from "june/store/postgres";
import { sqliteStore } from "june/store/sqlite";
import { createClient, runDue } from "june/worker";
import Database from "libsql";
import { Client } from "pg";
import { medianBy, newFile, show, table, within } from "./harness.js";
import { Review } from "./subjects/served.js";

const RUNS = 100_000;
/** These are started and driven. The rest are copies, since a commit for each would take minutes. */
const MODELS = 1000;
const PAGE = 50;
const IDLE_MS = 20_000;
const ROUNDS = 5;

const server = process.env.JUNE_TEST_POSTGRES_URL;
const here = (path) => new URL(path, import.meta.url);

async function sql(url, text) {
  const client = new Client(url);
  await client.connect();
  await client.query(text).finally(() => client.end());
}

async function withDatabase(use) {
  const name = `june_${randomUUID().replaceAll("-", "")}`;
  await sql(server, `CREATE DATABASE ${name}`);
  try {
    return await use(Object.assign(new URL(server), { pathname: name }).href);
  } finally {
    await sql(server, `DROP DATABASE ${name} WITH (FORCE)`);
  }
}

const copies = (prefix, id) => `
  WITH RECURSIVE later (n) AS (SELECT ${MODELS} UNION ALL SELECT n + 1 FROM later WHERE n + 1 < ${RUNS})
  INSERT INTO ${prefix}runs (${id}, status, wake_at, details)
  SELECT 'run-' || n, status, wake_at, details FROM later JOIN ${prefix}runs ON ${id} = 'run-' || (n % ${MODELS})
  ORDER BY n;
  CREATE TEMP TABLE models AS SELECT copy.number AS copied, model.number AS run
  FROM ${prefix}runs copy JOIN ${prefix}runs model
    ON model.${id} = 'run-' || (CAST(substr(copy.${id}, 5) AS integer) % ${MODELS})
  WHERE copy.number <> model.number;
  INSERT INTO ${prefix}records (run, kind, ${id}, json)
  SELECT copied, kind, ${id}, json FROM models JOIN ${prefix}records USING (run) WHERE kind <> 'history';
  INSERT INTO ${prefix}labels SELECT label, copied FROM models JOIN ${prefix}labels USING (run)`;

/** Each customer has one run in a thousand, and each plan half. One run in 500 has failed. */
async function fill(store) {
  const client = createClient({ store });
  for (let n = 0; n < MODELS; n++) {
    const tags = { customer: `c${n}`, plan: n % 2 ? "free" : "paid" };
    await client.start(n % 500 ? "review" : "unknown", {}, { runId: `run-${n}`, tags });
  }
  await runDue({ store, workflows: [Review] });
}

const PAGES = {
  "a rare tag": { tags: { customer: "c7" } },
  "a common tag, newest first": { tags: { plan: "paid" }, newestFirst: true },
  "both, and a common status": { tags: { plan: "free", customer: "c7" }, status: "waiting" },
  "a common tag and a rare status": { tags: { plan: "paid" }, status: "failed" },
};

async function amongParked(store, location, addCopies) {
  const figures = new Map();
  await fill(store);
  await addCopies();
  for (const [name, filter] of Object.entries(PAGES)) {
    const samples = [];
    while (samples.length < 21) {
      const began = performance.now();
      assert.equal((await store.list({ ...filter, limit: PAGE })).length, PAGE);
      samples.push({ ms: performance.now() - began });
    }
    figures.set(`\`list\` by ${name}, ms`, within(medianBy(samples, "ms").ms, 20, 1));
  }

  const worker = fork(here("subjects/served.js"), [location]);
  const next = async () => (await once(worker, "message"))[0];
  await next();
  const wakes = [];
  for (let n = 1; n <= 41; n++) {
    await delay(Math.random() * 300);
    const [began, woken] = [performance.now(), next()];
    await store.answer(`run-${n * 2377}`, "consent", { approved: true });
    await woken;
    wakes.push({ ms: performance.now() - began });
  }
  figures.set("From an answer to the next step, median ms", within(medianBy(wakes, "ms").ms, 250));
  figures.set("The slowest of 41", within(Math.max(...wakes.map(({ ms }) => ms)), 250));

  const cpuMs = () => (worker.send("cpu"), next());
  await delay(10_000);
  const before = await cpuMs();
  await delay(IDLE_MS);
  figures.set(
    "An idle worker, % of a core",
    within((100 * ((await cpuMs()) - before)) / IDLE_MS, 1, 2),
  );
  worker.kill();
  await store.close();
  return figures;
}

async function parked() {
  const file = newFile();
  const columns = [
    await amongParked(sqliteStore(file), file, () => new Database(file).exec(copies("", "id"))),
    await withDatabase((url) =>
      amongParked(postgresStore(url), url, () => sql(url, `${copies("june_", "key")}; ANALYZE`)),
    ),
  ];
  const row = table(`Among ${show(RUNS)} runs`, ["What", "SQLite", "Postgres"]);
  for (const name of columns[0].keys()) row(name, ...columns.map((it) => it.get(name)));
}

async function throughput() {
  if (!existsSync(here("peers/node_modules/@dbos-inc"))) {
    execFileSync("npm", ["ci"], { cwd: here("peers/"), stdio: ["ignore", 2, 2] });
  }
  const measure = async (subject, location) =>
    (
      await once(fork(here("measure-runs.js"), [subject, location], { silent: true }), "message")
    )[0];
  const subjects = {
    "June, Postgres": () => withDatabase((url) => measure("subjects/served.js", url)),
    "DBOS, Postgres, a queue": () => withDatabase((url) => measure("peers/dbos.js#queued", url)),
    "DBOS, Postgres, no queue": () => withDatabase((url) => measure("peers/dbos.js#direct", url)),
    "June, SQLite": () => measure("subjects/served.js", newFile()),
  };
  const samples = Object.keys(subjects).map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [at, run] of Object.values(subjects).entries()) samples[at].push(await run());
  }
  const row = table("Runs of five steps", ["Engine", "Runs a second", "Range", "CPU ms a run"]);
  for (const [at, name] of Object.keys(subjects).entries()) {
    const { perSecond, cpuMs } = medianBy(samples[at], "perSecond");
    const all = samples[at].map((it) => it.perSecond);
    row(
      name,
      show(perSecond),
      `${show(Math.min(...all))} to ${show(Math.max(...all))}`,
      show(cpuMs, 1),
    );
  }
}

console.log(`Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0].model}`);
const parts = { parked, throughput };
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) {
  await parts[name]();
}
