import {
  approval,
  child,
  createStore,
  defineWorkflow,
  memoryStore,
  sleep,
  workflow,
} from "june/core";
import { createClient, createWorker, runDue } from "june/worker";
import { describe, expect, test, vi } from "vitest";
import { memoryBackend } from "../../src/core/store/memory.js";
import { Floor } from "../../src/hosts/fleet/floor.js";
import { delay, range } from "../support/steps.js";
import { engineOn, stores } from "./support.js";

const Greet = defineWorkflow("greet", (ctx, { name }) => ctx.step("greet", () => `Hello, ${name}`));
const Ask = defineWorkflow("ask", (ctx) => ctx.step("consent", approval()));
const Parent = defineWorkflow("parent", async (ctx, { asks }) => {
  const greeting = await ctx.step("child", child(Greet, { name: "child" }));
  return asks ? ctx.step("consent", approval()) : greeting;
});

describe.each(stores)("on %s", (_, newStore) => {
  test("a worker takes its own runs, and leaves others alone however due they are", async () => {
    const { store, client, serve, ids } = engineOn(newStore());
    for (const n of range(3)) {
      await workflow((ctx) => ctx.step("nap", sleep(200)), {
        store,
        runId: `plain-${n}`,
        maxSleepMs: 0,
      });
    }
    await delay(200);
    const runOptions = vi.fn(() => ({}));
    await serve([Greet], { maxRuns: 1, runOptions, retainMs: 60_000 });
    const tags = { customer: "acme" };
    const run = await client.start(Greet, { name: "Ann" }, { runId: "r", key: "k", tags });
    expect(await run.result()).toBe("Hello, Ann");
    expect(runOptions.mock.calls).toEqual([
      [{ runId: "r", workflow: "greet", props: { name: "Ann" }, key: "k", tags }],
    ]);
    expect([await ids({ tags }), (await ids({ status: "waiting" })).length]).toEqual([["r"], 3]);
    await expect(client.run("plain-0").result()).rejects.toThrow(
      /not started by a client of june\/worker/,
    );
  });

  test("retention removes runs that have ended, and a child only after its parent", async () => {
    const { store, client, ids } = engineOn(newStore());
    await workflow(() => 1, { store, runId: "plain" });
    await client.start(Parent, { asks: true }, { runId: "open" });
    await client.start(Parent, {}, { runId: "ended" });
    await client.start("unknown", {}, { runId: "failed" });
    const round = (retainMs) =>
      delay(5).then(() => runDue({ store, workflows: [Parent, Greet], retainMs }));
    await round(60_000);
    await round(60_000);
    expect(await ids()).toHaveLength(6);
    await round(0);
    expect(await ids()).toEqual(["plain", "open", expect.stringMatching(/^open\/child@/)]);
  });
});

test("runDue goes on until nothing is due, children included", async () => {
  const { store, client } = engineOn();
  const [parent, asking] = [await client.start(Parent), await client.start(Ask)];
  const round = () => runDue({ store, workflows: [Parent, Greet, Ask] });
  expect((await round()).driven).toBeGreaterThanOrEqual(3);
  expect(await parent.result()).toBe("Hello, child");
  expect(await round()).toEqual({ driven: 0 });
  await asking.answer("consent", { approved: true });
  expect(await round()).toEqual({ driven: 1 });
});

test("runDue stops at maxMs, and the next round goes on from there", async () => {
  const { store, client } = engineOn();
  const did = [];
  const Slow = defineWorkflow("slow", async (ctx) => {
    await ctx.step("first", () => void did.push("first"));
    await ctx.step("second", () => (did.push("second") === 2 ? new Promise(() => {}) : undefined));
  });
  await client.start(Slow);
  await runDue({ store, workflows: [Slow], maxMs: 1000 });
  expect(await store.list({ dueBefore: Date.now() })).toHaveLength(1);
  await runDue({ store, workflows: [Slow] });
  expect([did, (await store.list())[0].status]).toEqual([["first", "second", "second"], "done"]);
});

test("a worker outlasts an outage of its store and reports it, and runDue rejects", async () => {
  const backend = memoryBackend();
  let isDown = false;
  const write = (...args) =>
    isDown ? Promise.reject(new Error("no route")) : backend.write(...args);
  const { store, client, serve } = engineOn(createStore({ ...backend, write }));
  const run = await client.start(Greet, { name: "Ann" });
  isDown = true;
  await expect(runDue({ store, workflows: [Greet] })).rejects.toThrow(/no route/);
  const onError = vi.fn(() => void (isDown = false));
  await serve([Greet], { onError });
  expect(await run.result()).toBe("Hello, Ann");
  expect(onError.mock.calls).toMatchObject([[{ name: "StoreError" }]]);
});

test("a worker drives at most maxRuns at once, oldest first", async () => {
  const { client, serve } = engineOn();
  const began = [];
  let [running, most] = [0, 0];
  const Count = defineWorkflow("count", (ctx, { n }) =>
    ctx.step("count", async () => {
      began.push(n);
      most = Math.max(most, ++running);
      await delay(20);
      running--;
    }),
  );
  const runs = await Promise.all(range(12).map((n) => client.start(Count, { n })));
  await serve([Count], { maxRuns: 3 });
  await Promise.all(runs.map((run) => run.result()));
  expect([most, began]).toEqual([3, range(12)]);
});

test("closing the client rejects a pending result()", async () => {
  const client = createClient({ store: memoryStore() });
  const result = (await client.start("any")).result();
  await client.close();
  await expect(result).rejects.toThrow(/client was closed while it waited/);
});

test("a run that must go alone asks the others to leave, and lets them in once it shares", async () => {
  const floor = new Floor();
  const log = [];
  const enter = (name, alone) => floor.enter({ alone }).then((place) => (log.push(name), place));
  const first = await enter("first", false);
  const [alone, later] = [enter("alone", true), enter("later", false)];
  await first.wanted;
  expect(log).toEqual(["first"]);
  first.leave();
  await delay(0);
  expect(log).toEqual(["first", "alone"]);
  (await alone).share();
  await later;
});

test.each([
  [["acme"], /must be an object of strings/],
  [{ id: 7 }, /must be strings, but "id" is 7/],
  [{ "": "x" }, /names of 1 to 256 characters/],
  [{ id: "x".repeat(257) }, /values of at most 256/],
  [Object.fromEntries(range(33).map((n) => [n, "x"])), /are 33, and the limit is 32/],
])("bad tags are refused, and leave no run: %#", async (tags, message) => {
  const { store, client } = engineOn();
  await expect(client.start("any", {}, { tags })).rejects.toThrow(message);
  await expect(store.list({ tags })).rejects.toThrow(message);
  expect(await store.list()).toEqual([]);
});

test("bad options are refused with the fix", async () => {
  const options = { store: memoryStore(), workflows: [Greet] };
  expect(() => createClient({})).toThrow(/june\/worker needs a store/);
  await expect(createWorker({ ...options, workflows: [] })).rejects.toThrow(/defineWorkflow/);
  await expect(createWorker({ ...options, retainMs: "7d" })).rejects.toThrow(/retainMs must be/);
  await expect(runDue({ ...options, maxMs: -1 })).rejects.toThrow(/maxMs of runDue/);
  await expect(runDue({ ...options, schedule: [] })).rejects.toThrow(/Call it schedules/);
  for (const runOptions of [{ concurrency: 0 }, { budget: { usd: -1 } }]) {
    await expect(runDue({ ...options, runOptions })).rejects.toThrow(/concurrency|budget/);
  }
});
