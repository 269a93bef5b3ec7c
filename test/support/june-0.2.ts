import { readFileSync } from "node:fs";
import { trackCode } from "june/code";
import { plan, workflow } from "june/core";
import { createClient, runDue } from "june/worker";
import Database from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { History } from "../../src/core/history/reader.js";
import { createApi } from "../../src/hosts/inspector/api.js";
import * as saved from "../fixtures/june-0.2/workflows.js";
import { newSqliteFile, storeAt } from "./stores.js";

export function fixture(name) {
  return readFileSync(new URL(`../fixtures/june-0.2/${name}`, import.meta.url), "utf8");
}

export function sqliteFixture() {
  const file = newSqliteFile();
  const db = new Database(file);
  db.exec(fixture("sqlite.sql"));
  db.close();
  return storeAt(file);
}

const LOOKED_UP = [new Int16Array([1, -2]), new Float32Array([0.5, -1]), "A long draft."];

/** Resumes `report`, which has only its dropped step and the end of its agent's loop left to do. */
export async function expectReportToResume(options) {
  const { done, did } = saved.recorder();
  const { value, usage } = await workflow(saved.report(did, 2), {
    ...options,
    budget: saved.BUDGET,
    keepFailures: true,
    onApproval: () => ({ approved: true }),
  });
  expect(value).toStrictEqual({
    lookedUp: LOOKED_UP,
    title: "Re: Title 2",
    label: "Tides",
    motto: "Re: Motto",
    charge: 1,
    berth: "RangeError: No berth.",
    pilot: "RangeError: No pilot.",
    count: "AI_NoObjectGeneratedError",
    article: `Published ${saved.TABLE.length} characters.`,
  });
  expect(done).toEqual(["ask: Motto (turn 0)", "publish", "ask: Publish (turn 3)"]);
  expect(usage.lifetime.requests).toBe(12);
  expect(usage.lifetime.atLeast).toMatchObject({ inputTokens: 251_147 });
}

/** `open` gives a new store into which one of the dumps was loaded. */
export function storedRunTests(open) {
  test("a run resumes, and a dropped step does not come back from the cache", async () => {
    const store = await open();
    expect(await store.list({ runId: "report" })).toMatchObject([{ input: saved.INPUT }]);
    await expectReportToResume({ store, runId: "report", cache: store });
  });

  test("its fingerprints tell edited code from the same code", async () => {
    const options = { store: await open(), runId: "report", code: trackCode() };
    const { did } = saved.recorder();
    expect(await plan(saved.lookUp(did), options)).toMatchObject({ run: [], edited: [] });
    const other = await plan((ctx) => ctx.step("heights", () => 0, { cacheKey: "v1" }), options);
    expect(other.edited).toMatchObject([{ id: "heights" }]);
  });

  test("the cache gives a new run its results", async () => {
    const { done, did } = saved.recorder();
    const { value } = await workflow(saved.lookUp(did), { cache: await open(), code: trackCode() });
    expect([value, done]).toStrictEqual([LOOKED_UP, []]);
  });

  test("the history has its prompts and bodies", async () => {
    const store = await open();
    const api = createApi(store, {});
    const [history, copy] = [new History(), new History()];
    history.add(await store.history("report"));
    copy.add(await store.history("copy"));
    const show = (id, { start, chunk, number }, replaced?) =>
      api.attempt({ runId: "report", id, start: start.number, chunk, number, replaced });

    const [first, second] = history.attempts.get("title");
    expect(await show("title", first, { from: 0, to: Infinity, byStart: 2 })).toMatchObject({
      asked: { prompt: `${saved.PREAMBLE}Title 1` },
      replaced: { result: { text: "Re: Title 1" } },
    });
    expect((await show("title", second)).asked.prompt).toBe(`${saved.PREAMBLE}Title 2`);
    expect((await show("count", history.attempts.get("count")[0])).failure.reply).toBe("Many.");

    const { waits } = await store.snapshot("report");
    const [id, { token }] = Object.entries(waits).find(([, it]) => it.status === "answered");
    const { fates } = await api.waits({ runId: "report", shown: [{ id, token }] });
    expect(fates[token].answer).toEqual({ approved: true, by: "support" });

    expect([...copy.cached.keys()]).toEqual(["heights", "vector", "draft"]);
    expect((await api.value({ runId: "copy" })).value.at(-1)).toBe("A long draft.");
    const { usage } = (await api.run({ runId: "report", after: "" })).run;
    expect(usage.atLeast.usd).toBeCloseTo(0.251_181, 6);
  });

  test("a worker takes up the queue, with its key, its tags, its schedule and its deaths", async () => {
    const store = await open();
    const client = createClient({ store });
    onTestFinished(() => client.close());
    const { done, did } = saved.recorder();
    const tagged = async (tags) => (await store.list({ tags })).map((it) => [it.runId, it.status]);

    await runDue({ store, ...saved.served(did) });
    expect(done.splice(0)).toEqual(["audit"]);
    expect(await tagged({ schedule: "yearly" })).toEqual([["yearly@2025-06-01T08:00:00Z", "done"]]);
    await expect(client.run("crash").result()).rejects.toMatchObject({
      name: "WorkerDiedError",
      message: expect.stringContaining('step "crash"'),
    });

    await client.run("order-1").answer("review/consent", { approved: true });
    await runDue({ store, ...saved.served(did) });
    expect(done).toEqual(["ship 1", "book 2", "read 2", "ship 2"]);
    expect(await tagged({ customer: "harbour" })).toEqual([
      ["order-1", "done"],
      ["order-2", "done"],
    ]);
  });
}
