// A worker or a client of either engine, as a user's program has them. Only the import differs.
import { setTimeout as delay } from "node:timers/promises";
import { approval, defineWorkflow, sleep } from "june/core";
import { postgresStore } from "june/store/postgres";
import { sqliteStore } from "june/store/sqlite";
import { gated, msSinceOpened, note } from "./notes.js";

const { url, worker, start, ...temporal } = JSON.parse(process.argv[2]);
const store = url.startsWith("postgres") ? postgresStore(url) : sqliteStore(url);
const options = { store, ...temporal, takeoverMs: 4000 };

const workflows = [
  defineWorkflow("note", (ctx, { tag }) => ctx.step("note", () => note(tag, "noted"))),

  defineWorkflow("entry", async (ctx, { tag, n, parks }) => {
    const write = (what) => () => delay(60).then(() => note(tag, `${what} ${n}`));
    await ctx.step("open", write("open"));
    if (parks) await ctx.step("pause", sleep(1100));
    await ctx.step("close", write("close"));
  }),

  defineWorkflow("ask", (ctx) => ctx.step("consent", approval())),

  defineWorkflow("neighbour", (ctx, { tag }) => ctx.step("gate", gated(tag))),

  defineWorkflow("poison", async (ctx, { tag }) => {
    await ctx.step("harmless", () => note(tag, "harmless"));
    await ctx.step("deadly", () => note(tag, "deadly") && process.kill(process.pid, "SIGKILL"));
  }),
];

function setClock(now) {
  Date.now = now;
  globalThis.Date = new Proxy(Date, {
    construct: (Real, args) => (args.length > 0 ? new Real(...args) : new Real(now())),
  });
}

async function engine() {
  if (!temporal.address) return import("june/worker");
  const { temporalClient, temporalWorker } = await import("june/temporal");
  return { createClient: temporalClient, createWorker: temporalWorker };
}

if (start) {
  await (await engine()).createClient(options).start(...start);
  process.kill(process.pid, "SIGKILL");
} else {
  const { clockStart, ...own } = worker;
  // The clock stands at that time until the test opens its gate, for all workers at once.
  if (clockStart) setClock(() => clockStart + msSinceOpened("clock"));
  await (await engine()).createWorker({ ...options, ...own, workflows });
  console.error("Serving");
}
