// A worker among runs that others have left in an odd state, and among many that have ended.
import { approval, child, createStore, defineWorkflow, workflow } from "june/core";
import { runDue } from "june/worker";
import { expect, test, vi } from "vitest";
import { memoryBackend } from "../../src/core/store/memory.js";
import { range } from "../support/steps.js";
import { engineOn } from "./support.js";

const One = defineWorkflow("one", (ctx) => ctx.step("one", () => 1));
const Ask = defineWorkflow("ask", (ctx) => ctx.step("consent", approval()));
const Parent = defineWorkflow("parent", (ctx) => ctx.step("child", child(Ask, {})));
const workflows = [One, Ask, Parent];

async function withCancelled(count) {
  const engine = engineOn();
  for (const _ of range(count)) await (await engine.client.start(Ask)).cancel();
  return engine;
}

test("a plain run cannot replace the input that workers need to drive a run", async () => {
  const { store, client } = engineOn();
  const run = await client.start(One, {}, { runId: "r" });
  await expect(workflow(() => 2, { store, runId: "r", input: "mine" })).rejects.toThrow(
    /"r" was started for workers.*own runId/,
  );
  await runDue({ store, workflows });
  expect(await run.result()).toBe(1);
});

test("a run whose rival for a key has frozen asks again only after a pause", async () => {
  const { store, client } = engineOn();
  const old = await client.start(One, {}, { key: "k" });
  await old.cancel();
  const rival = await store.open((await client.start(One, {}, { key: "k" })).runId);
  await rival.amend({ turn: "asked" });
  await old.resume();
  expect((await runDue({ store, workflows, maxMs: 600 })).driven).toBeLessThanOrEqual(4);
  await rival.release("waiting");
  await runDue({ store, workflows });
  expect(await old.result()).toBe(1);
});

test.each(range(4))("a removal that is cut off at write %i strands no key", async (writes) => {
  const backend = memoryBackend();
  const { store, client } = engineOn(createStore(backend));
  await client.start(Ask, {}, { runId: "first", key: "k" });
  await client.start(One, {}, { runId: "next", key: "k" });
  await runDue({ store, workflows });
  const transact = (...args) =>
    writes-- > 0 ? backend.transact(...args) : Promise.reject(new Error("killed"));
  await createStore({ ...backend, transact })
    .remove("first")
    .catch(() => {});
  await runDue({ store, workflows });
  const [first] = await store.list({ runId: "first" });
  const [next] = await store.list({ runId: "next" });
  expect(next.status).toBe(first?.status === "waiting" ? "waiting" : "done");
});

test("a child cannot be removed from under a parent that waits for it", async () => {
  const { store, client, ids } = engineOn();
  const parent = await client.start(Parent);
  await runDue({ store, workflows });
  const [, childId] = await ids();
  await expect(store.remove(childId)).rejects.toThrow(/waits for it/);
  await parent.cancel();
  await store.remove(childId);
  expect(await ids()).toEqual([parent.runId]);
});

test("cancelled runs are not all read again for each of them", async () => {
  const { store } = await withCancelled(200);
  const abandoned = vi.spyOn(store.queues, "abandoned");
  await runDue({ store, workflows, maxRuns: 5 });
  expect(abandoned.mock.settledResults.flatMap(({ value }) => value).length).toBeLessThan(400);
  expect(await store.queues.abandoned("")).toEqual([]);
});

test("a worker stops in the middle of removing old runs", async () => {
  const { store, serve, ids } = await withCancelled(100);
  await runDue({ store, workflows });
  const worker = await serve(workflows, { retainMs: 0 });
  while ((await ids()).length === 100) await new Promise(setImmediate);
  await worker.stop();
  expect((await ids()).length).toBeGreaterThan(50);
});

test("runDue neither overruns maxMs nor keeps a run waiting to remove old ones", async () => {
  const backend = memoryBackend();
  const { store, client, ids } = engineOn(createStore(backend));
  for (const _ of range(100)) await client.start(One);
  await runDue({ store, workflows });
  const { runId } = await client.start(One);
  async function transact(id, ...rest) {
    if (id !== runId) await new Promise((resolve) => setTimeout(resolve, 50));
    return backend.transact(id, ...rest);
  }
  const slow = createStore({ ...backend, transact });
  await runDue({ store: slow, workflows, retainMs: 0, maxMs: 600 });
  expect((await ids({ status: "done" })).length).toBeGreaterThan(50);
  expect(await client.run(runId).result()).toBe(1);
});
