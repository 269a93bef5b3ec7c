import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { tool } from "ai";
import { Catch, memoryStore, Parallel, run, Scope } from "june";
import { generate, stepContext } from "june/ai";
import { approval, defineWorkflow, receive, workflow } from "june/core";
import { scriptedModel } from "june/testing";
import { createClient, createWorker } from "june/worker";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { History } from "../../src/core/history/reader.js";
import { createApi } from "../../src/hosts/inspector/api.js";
import { usagesOf } from "../../src/hosts/inspector/page/amounts.js";
import { axisOf } from "../../src/hosts/inspector/page/axis.js";
import { explain, explainParking } from "../../src/hosts/inspector/page/explain.js";
import { flaky, manualSteps, range, throwing, until, Use } from "../support/steps.js";
import { stepRow } from "../support/stores.js";
import { following } from "./support.js";

const stored = (more = {}) => ({ store: memoryStore(), runId: "r", ...more });

function historyFrom(rows) {
  const history = new History();
  history.add(rows);
  return history;
}

const read = async ({ store }) => historyFrom(await store.history("r"));
const textOf = async ({ store }) =>
  (await store.history("r")).map((row) => row.id + row.text).join("");
const endsOf = (history, id) =>
  history.attempts.get(id).map(({ start, end }) => `${start.number} ${end}`);

const linesOf = async (options) => (await following(options)()).lines;
const show = (lines) =>
  lines.map(
    ({ depth, type, step }) => " ".repeat(depth) + (step ? `${step.id} ${step.status}` : type),
  );
const shown = async (options) => show(await linesOf(options));

describe("a stored run's history", () => {
  test("has a step as reused by a start that began in the millisecond of its result", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => vi.useRealTimers());
    const options = stored();
    const start = (cacheKey) => workflow((ctx) => ctx.step("a", () => 1, { cacheKey }), options);
    const seen = [];
    for (const cacheKey of ["1", "1", "2", "2"]) {
      await start(cacheKey);
      seen.push(...(await shown(options)));
    }
    expect(seen).toEqual(["a done", "a reused", "a done", "a reused"]);
  });

  test("has a hit in the cache as reused, also one that waited for an equal request", async () => {
    const options = stored();
    const model = scriptedModel("Yes");
    const ask = (prompt) =>
      workflow(
        (ctx) => Promise.all(["a", "b"].map((id) => ctx.step(id, generate({ model, prompt })))),
        {
          ...options,
          cache: options.store,
        },
      );
    const steps = async () =>
      (await linesOf(options)).flatMap(({ step }) =>
        step ? [[step.id, step.status, step.cachedIn]] : [],
      );
    await ask("One");
    expect(await steps()).toEqual([
      ["a", "done", undefined],
      ["b", "reused", 1],
    ]);
    await ask("Two");
    await ask("One");
    await ask("One");
    expect(await steps()).toEqual([
      ["a", "reused", 3],
      ["b", "reused", 3],
    ]);
    await ask("Three");
    expect(await steps()).toEqual([
      ["a", "done", undefined],
      ["b", "reused", 5],
    ]);
  });

  test("says that a step ran again for its edited code", async () => {
    const options = stored();
    for (const hash of ["old", "new"]) {
      const code = { rerun: true, fingerprint: () => ({ version: 1, hash, parts: {} }) };
      await workflow((ctx) => ctx.step("a", () => 1), { ...options, code });
    }
    const attempts = (await read(options)).attempts.get("a");
    expect(attempts.map(({ reason }) => reason)).toEqual([undefined, "edited"]);
  });

  test("gives no attempt the credit for a result that was corrected by hand", async () => {
    const options = stored();
    await workflow((ctx) => ctx.step("a", () => "wrong"), options);
    const entry = { cacheKey: "", value: "right", correction: "right", at: Date.now() + 1 };
    const lease = await options.store.open("r");
    await lease.write([{ table: "steps", id: "a", text: JSON.stringify(entry) }]);
    await lease.release("done");
    const [{ step }] = await linesOf(options);
    expect(step).toMatchObject({ status: "done", isCorrected: true, maker: undefined });
  });

  test.each([
    [false, "until its key changes"],
    [true, "because it is final"],
  ])("says how long a correction is kept, with final: %s", async (final, words) => {
    const options = stored({ final });
    await workflow((ctx) => ctx.step("a", () => "wrong"), options);
    await options.store.correct("r", "a", "right", () => "right");
    const [{ step }] = await linesOf(options);
    expect(explain(step)).toContain(words);
  });

  test("has the tree, and keeps a failure that a fallback has replaced", async () => {
    const options = stored();
    await run(
      <Parallel>
        <Scope id="east">
          <Use id="tide" />
        </Scope>
        <Catch fallback={() => <Use id="guess" />}>
          <Use id="wind" work={throwing(new RangeError("no gauge"))} />
        </Catch>
      </Parallel>,
      options,
    );
    const history = await read(options);
    expect(await shown(options)).toEqual([
      "Parallel",
      " Scope",
      "  east/tide done",
      " Catch",
      "  guess done",
      "Not in the latest tree",
      " wind failed",
    ]);
    expect(history.attempts.get("wind")[0].error).toEqual({
      name: "RangeError",
      message: "no gauge",
    });
  });

  test("says over all starts what ran, why, and what it used", async () => {
    const options = stored();
    const model = scriptedModel({ text: "calm", usage: { inputTokens: 7, outputTokens: 2 } });
    const fetch = flaky(1);
    const forecast = (prompt) => async (ctx) => {
      await ctx.retry("again", (ctx) => ctx.step("fetch", fetch), { attempts: 2, delayMs: 0 });
      await ctx.step("write", generate({ model, prompt }));
    };
    await workflow(forecast("Monday"), options);
    await workflow(forecast("Tuesday"), options);

    const history = await read(options);
    expect(await shown(options)).toEqual(["Retry", " fetch reused", "write done"]);
    expect(endsOf(history, "fetch")).toEqual(["1 failed", "1 done"]);
    const writes = history.attempts.get("write");
    expect(writes.map(({ changed }) => changed)).toEqual([undefined, ["prompt"]]);
    expect(usagesOf(writes).map(({ inputTokens }) => inputTokens)).toEqual([7, 7]);
    expect(history.starts.map(({ closing }) => closing.reused)).toEqual([0, 1]);
  });

  test("follows a wait in a scope from one start into the next", async () => {
    const options = stored();
    const body = (ctx) => ctx.scope("gate", (ctx) => ctx.step("ok", approval()), { cacheKey: "k" });
    await workflow(body, options);
    expect(await shown(options)).toEqual(["gate waiting", " gate/ok waiting"]);

    await options.store.answer("r", "gate/ok", { approved: true });
    await workflow(body, options);
    const history = await read(options);
    expect(endsOf(history, "gate/ok")).toEqual(["1 waiting", "2 done"]);
    expect(endsOf(history, "gate")).toEqual(["2 done"]);
  });

  test("shows a wait that timed out as failed", async () => {
    const options = stored({ keepOpen: true });
    await workflow((ctx) => ctx.step("reply", receive({ timeoutMs: 30 })), options).catch(() => {});
    const [{ step }] = await linesOf(options);
    expect([step.status, step.error.name]).toEqual(["failed", "WaitTimeoutError"]);
  });

  test("can be followed piece by piece while the run goes on", async () => {
    const options = stored({ concurrency: 1 });
    const steps = manualSteps();
    const handle = workflow(
      (ctx) => Promise.all(["a", "b", "c"].map((id) => ctx.step(id, steps.work))),
      options,
    );
    const refresh = following(options);
    await steps.hasStarted("a");
    await until(async () => (await refresh()).history.tree);
    expect(show((await refresh()).lines)).toEqual(["a running", "b queued", "c queued"]);

    await steps.finish("a");
    await steps.hasStarted("b");
    handle.abort();
    await handle.catch(() => {});
    const { history, lines } = await refresh();
    expect(show(lines)).toEqual(["a done", "b aborted", "c queued"]);
    expect(history.starts).toEqual((await read(options)).starts);
  });

  test("takes few rows and bytes, and a resume adds nothing for what is reused or still waits", async () => {
    const options = stored();
    const body = (ctx) =>
      Promise.all([
        ...range(1100).map((at) => ctx.step(`summarize-${at}`, () => at)),
        ...range(20).map((at) =>
          ctx.scope(`s${at}`, (ctx) => ctx.step("ok", approval()), { cacheKey: "k" }),
        ),
      ]);
    await workflow(body, options);
    expect((await textOf(options)).length / 1120).toBeLessThan(130);
    expect((await options.store.history("r")).length).toBeLessThan(100);

    await workflow(body, options);
    const before = await textOf(options);
    await workflow(body, options);
    expect((await textOf(options)).length - before.length).toBeLessThan(200);
    expect((await shown(options)).filter((line) => line.endsWith("reused"))).toHaveLength(1100);
  });

  test("keeps no timer while the run waits, or after it", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const options = stored({ keepOpen: true });
    const handle = workflow((ctx) => ctx.step("reply", receive()), options);
    for await (const { type } of handle.events()) if (type === "wait.requested") break;
    expect(vi.getTimerCount()).toBe(1);
    await vi.advanceTimersByTimeAsync(2000);
    expect(vi.getTimerCount()).toBe(0);

    await handle.answer("reply", 1);
    await handle;
    expect(vi.getTimerCount()).toBe(0);
  });

  test("loses no step to a description that throws", async () => {
    const options = stored();
    const work = {
      kind: "odd",
      key: () => ({ cacheKey: "" }),
      execute: () => 5,
      describe: throwing(new Error("no words")),
    };
    expect((await workflow((ctx) => ctx.step("a", work), options)).value).toBe(5);
    expect(await textOf(options)).toContain("no words");
  });
});

describe("what is kept for show", () => {
  const bodies = async ({ store }) =>
    (await store.history("r")).filter(({ id }) => id.startsWith("body:"));

  test("is a result only once it is replaced, and with prompts: false neither that nor the value", async () => {
    for (const prompts of [true, false]) {
      const options = stored({ history: { prompts } });
      for (const cacheKey of ["first", "first", "second"]) {
        await setTimeout(2);
        await workflow((ctx) => ctx.step("a", () => `${cacheKey} text`, { cacheKey }), options);
      }
      const kept = (await bodies(options)).map(({ id, text }) => [id, JSON.parse(text).value]);
      expect(kept).toEqual(
        prompts
          ? [
              ["body:result:3:a", "first text"],
              ["body:value", "second text"],
            ]
          : [["body:value", undefined]],
      );
    }
  });

  test.each([
    ["a huge", () => Array(2000).fill("x".repeat(1_000_000)), "over 1000000 characters"],
    [
      "an unstorable",
      () =>
        new (class Client {
          key = "secret";
        })(),
      "cannot be stored",
    ],
  ])("is not %s value, which the run still gives", async (_, body, problem) => {
    const options = stored();
    expect((await workflow(body, options)).status).toBe("done");
    expect(JSON.parse((await bodies(options))[0].text)).toEqual({
      start: 1,
      problem: expect.stringContaining(problem),
    });
  });
});

describe("the history option", () => {
  /** All that the store has after a model call that paused for an approval. */
  async function everythingStored(history) {
    const options = stored({ history });
    const call = generate({
      model: scriptedModel({ toolCalls: [{ toolName: "post", input: {} }] }),
      instructions: "private rules",
      prompt: "private question",
      headers: { authorization: "Bearer secret-key" },
      tools: { post: tool({ inputSchema: z.object({}), needsApproval: true, execute: () => 1 }) },
    });
    await workflow((ctx) => ctx.step("ask", call), options);
    return [await textOf(options), JSON.stringify(await options.store.snapshot("r"))];
  }

  test("keeps prompts by default, and never headers", async () => {
    const text = (await everythingStored(undefined)).join();
    expect(text).toMatch(/private rules.*private question/);
    expect(text).not.toContain("secret-key");
  });

  test("keeps prompts out of the store, or all history", async () => {
    const [history, snapshot] = await everythingStored({ prompts: false });
    expect(history).toContain("ask");
    expect(history + snapshot).not.toContain("private");
    expect((await everythingStored(false))[0]).toBe("");
  });

  test.each([{ prompt: false }, { prompts: "no" }, "off"])("refuses %j", async (history) => {
    await expect(workflow(() => 1, stored({ history }))).rejects.toThrow("history option");
  });
});

describe("the format", () => {
  const rows = JSON.parse(readFileSync(new URL("history-v1.json", import.meta.url), "utf8")).map(
    ({ id, json }) => ({ table: "history", id, text: JSON.stringify(json) }),
  );

  async function storeWith(rows) {
    const options = stored();
    const lease = await options.store.open("r");
    await lease.write(rows);
    await lease.release("done");
    return options;
  }

  test("of version 1 is read, and added to", async () => {
    const history = historyFrom(rows);
    expect(endsOf(history, "fetch")).toEqual(["1 failed", "1 done"]);
    expect(history.attempts.get("write")[1]).toMatchObject({
      kind: "model",
      changed: ["prompt"],
      usage: { inputTokens: 7, outputTokens: 2 },
    });

    vi.useFakeTimers({ toFake: ["Date"], now: history.starts.at(-1).from });
    const options = await storeWith([...rows, stepRow("fetch"), stepRow("write")]);
    vi.useRealTimers();
    expect(await shown(options)).toEqual(["Retry", " fetch reused", "write done", "send waiting"]);
    await options.store.drop("r", "fetch");
    await workflow((ctx) => ctx.step("fetch", () => 1), options);
    expect(endsOf(await read(options), "fetch")).toEqual(["1 failed", "1 done", "3 done"]);
  });

  test("of a later version is left alone, and the run goes on", async () => {
    const later = [{ table: "history", id: "head", text: '{"version":2}' }];
    const options = await storeWith(later);
    expect((await workflow((ctx) => ctx.step("a", () => 1), options)).value).toBe(1);
    expect(await options.store.history("r")).toEqual(later);
    expect(() => historyFrom(later)).toThrow("Upgrade June");
  });
});

test("the timeline folds an hour's wait, so that the work around it stays wide", () => {
  const HOUR = 3_600_000;
  const attempts = [
    { from: 0, to: 1000 },
    { from: HOUR, to: HOUR + 1000 },
  ];
  const start = { number: 1, from: 0, to: HOUR + 1000, attempts };
  const { place } = axisOf([start], undefined, false);
  const places = [0, 1000, HOUR, HOUR + 1000].map((at) => place(at, start).toFixed(2));
  expect(places).toEqual(["0.00", "0.48", "0.52", "1.00"]);
});

test("a failure that is replayed adds nothing to the log", async () => {
  const options = stored({ final: true });
  const body = (ctx) => ctx.step("ship", throwing(new Error("no van"))).catch(() => "refunded");
  await workflow(body, options);
  await workflow(body, options);
  expect(endsOf(await read(options), "ship")).toEqual(["1 failed"]);
  expect((await textOf(options)).match(/\["failed",/g)).toHaveLength(1);
});

describe("a model call with steps inside its tool", () => {
  const model = scriptedModel(({ turn }) =>
    turn === 0 ? { toolCalls: [{ toolName: "refund", input: {} }] } : "Done.",
  );
  const refund = tool({
    inputSchema: z.object({}),
    async execute(_, options) {
      await stepContext(options).step("look", () => 1);
      return stepContext(options).step("ok", approval("Refund?"));
    },
  });
  const body = (ctx) => ctx.step("agent", generate({ model, tools: { refund }, prompt: "Go" }));
  const lines = async (options) =>
    (await shown(options)).map((line) => line.replace(/-[\da-f]{10}/, ""));
  const parked = [
    "agent waiting",
    " Tool",
    "  agent/refund/look done",
    "  agent/refund/ok waiting",
  ];

  test("waits while the run is parked, and keeps those steps once it is reused", async () => {
    const options = stored();
    const { waiting } = await workflow(body, options);
    expect(await lines(options)).toEqual(parked);
    const history = await read(options);
    expect(endsOf(history, "agent")).toEqual(["1 waiting"]);
    expect(usagesOf(history.attempts.get("agent"))).toMatchObject([{ requests: 1 }]);

    await options.store.answer("r", waiting[0].id, { approved: true });
    await workflow(body, options);
    await workflow(body, options);
    expect(await lines(options)).toEqual([
      "agent reused",
      " agent/refund/look done",
      " agent/refund/ok done",
    ]);
  });

  test("waits while the run is kept open", async () => {
    const options = stored({ keepOpen: true });
    const handle = workflow(body, options);
    await expect.poll(() => lines(options), { timeout: 20_000 }).toEqual(parked);
    handle.park();
    await handle;
  });
});

describe("a step's failure", () => {
  const fail = () => Promise.reject(new Error("No."));
  const stepIn = async (options) => (await linesOf(options)).find((it) => it.step?.id === "a").step;

  test("is shown as dropped once a run that went on from it no longer has it", async () => {
    const options = stored();
    await workflow((ctx) => ctx.step("a", fail).catch(() => 0), options);
    expect((await stepIn(options)).status).toBe("failed");
    await options.store.drop("r", "a");
    const step = await stepIn(options);
    expect(step).toMatchObject({ status: "dropped", error: undefined });
    expect(explain(step)).toBe("Its failure has been dropped, so it will run again.");
  });

  test("is shown as dropped after it was kept, and ended the run", async () => {
    const options = stored();
    const saga = (ctx) =>
      ctx.step("a", fail, { final: true }).catch(() => ctx.step("undo", () => 0).then(fail));
    for (const _ of range(2)) await expect(workflow(saga, options)).rejects.toThrow("No.");
    expect((await stepIn(options)).status).toBe("failed");
    await options.store.drop("r", "a");
    expect((await stepIn(options)).status).toBe("dropped");
  });

  test("is still shown where the run itself let go of it", async () => {
    const [fatal, retried] = [stored(), stored()];
    await expect(workflow((ctx) => ctx.step("a", fail), fatal)).rejects.toThrow("No.");
    expect((await stepIn(fatal)).status).toBe("failed");
    let tries = 0;
    const once = (ctx) => (tries++ === 0 ? ctx.step("a", fail) : ctx.step("b", () => 0));
    await workflow((ctx) => ctx.retry("tries", once, { attempts: 2, delayMs: 0 }), retried);
    expect((await stepIn(retried)).status).toBe("failed");
  });
});

test("a run whose key another has is said to wait for its turn, and not for a wait", async () => {
  const store = memoryStore();
  const asks = defineWorkflow("asks", (ctx) => ctx.step("ok", approval("May I?")));
  const worker = await createWorker({ store, workflows: [asks] });
  onTestFinished(() => worker.stop());
  const client = createClient({ store });
  for (const runId of ["first", "second"]) await client.start(asks, {}, { runId, key: "ann" });
  const runs = async () => (await store.list()).map(({ status, wakeAt }) => wakeAt ?? status);
  await expect.poll(runs).toEqual(["waiting", "waiting"]);
  const said = async (runId) =>
    explainParking((await createApi(store, {}).run({ runId, after: "" })).run);
  expect(await said("first")).toContain("until a wait ends");
  expect(await said("second")).toContain('its turn at the key "ann"');
});
