import * as fc from "fast-check";
import { approval, createStore, defineWorkflow } from "june/core";
import { describe, expect, test } from "vitest";
import { memoryBackend } from "../../src/core/store/memory.js";
import { seeded } from "../support/properties.js";
import { engineOn, stores } from "./support.js";

function ledger() {
  const log = [];
  const Entry = defineWorkflow("entry", async (ctx, { name, asks, fails }) => {
    await ctx.step("open", () => void log.push(`open ${name}`));
    if (asks) await ctx.step("consent", approval());
    await ctx.step("close", () => {
      log.push(`close ${name}`);
      if (fails && log.filter((it) => it === `close ${name}`).length === 1) throw new Error("no");
    });
  });
  return { log, Entry };
}

describe.each(stores)("on %s", (_, newStore) => {
  async function setUp() {
    const engine = engineOn(newStore());
    const { log, Entry } = ledger();
    await engine.serve([Entry]);
    const start = (name, props = {}, key = "k") =>
      engine.client.start(Entry, { name, ...props }, { runId: name, key });
    const asking = (runId) => engine.until(runId, { status: "waiting", waiting: [{}] });
    return { ...engine, log, start, asking };
  }

  test("a run keeps its key while it waits, and holds up no other key", async () => {
    const { log, start, asking } = await setUp();
    const [a, b, c] = [await start("a", { asks: true }), await start("b"), await start("c")];
    await asking("a");
    await (await start("other", {}, "another")).result();
    expect(log).toEqual(["open a", "open other", "close other"]);
    await a.answer("consent", { approved: true });
    await Promise.all([b.result(), c.result()]);
    expect(log.slice(3)).toEqual(["close a", "open b", "close b", "open c", "close c"]);
  });

  test.each([
    ["cancelled", ({ client }) => client.run("a").cancel()],
    ["removed", ({ store }) => store.remove("a")],
  ])("the key passes on when its run is %s", async (_, end) => {
    const engine = await setUp();
    await engine.start("a", { asks: true });
    const next = await engine.start("b");
    await engine.asking("a");
    await end(engine);
    await next.result();
    expect(engine.log).toEqual(["open a", "open b", "close b"]);
  });

  test("a failed run passes its key on, and waits for it when it is resumed", async () => {
    const { log, start, asking, until } = await setUp();
    const [a, b] = [await start("a", { fails: true }), await start("b", { asks: true })];
    await asking("b");
    await a.resume();
    await until("a", { status: "waiting", key: "k" });
    await b.answer("consent", { approved: true });
    await a.result();
    expect(log).toEqual(["open a", "close a", "open b", "close b", "close a"]);
  });
});

test("however calls to the store interleave, one run has a key at a time, and none is stranded", () =>
  fc.assert(
    fc.asyncProperty(fc.scheduler(), async (scheduler) => {
      const backend = memoryBackend();
      const slow =
        (name) =>
        async (...args) => {
          await scheduler.schedule(Promise.resolve());
          return backend[name](...args);
        };
      const store = createStore({
        ...backend,
        transact: slow("transact"),
        listPage: slow("listPage"),
      });
      const submit = (runId) =>
        store.queues.submit(runId, { queue: "", input: {}, key: "k", isDue: true });
      let [holders, most] = [0, 0];
      const finished = [];

      async function drive(runId) {
        const onlyIf = (run) => run.status === "waiting";
        const lease = await store.open(runId, { takeover: true, onlyIf }).catch(() => undefined);
        if ((await lease?.takeKey()) !== true) return;
        most = Math.max(most, ++holders);
        await scheduler.schedule(Promise.resolve());
        holders--;
        finished.push(runId);
        await lease.release("done");
        await store.queues.passKey(runId);
      }

      // An old run that is resumed comes first in line, though a later one may have the key by then.
      async function resume(runId) {
        await (await store.open(runId)).release("waiting");
        await drive(runId);
      }

      async function all() {
        await submit("old");
        await (await store.open("old")).release("failed");
        await Promise.all([
          resume("old"),
          ...["a", "b"].map((id) => submit(id).then(() => drive(id))),
        ]);
        for (let due; (due = await store.queues.due("", 9)).length > 0;) {
          await Promise.all(due.map(drive));
        }
      }
      await scheduler.waitFor(all());
      expect([most, finished.toSorted()]).toEqual([1, ["a", "b", "old"]]);
    }),
    seeded(300),
  ));

test("a run id that exists with another key is refused", async () => {
  const { client } = engineOn();
  await client.start("any", {}, { runId: "r", key: "a" });
  await expect(client.start("any", {}, { runId: "r" })).rejects.toThrow(/exists, with the key "a"/);
  await expect(client.start("any", {}, { key: 7 })).rejects.toThrow(/key of run .* but is 7/);
});
