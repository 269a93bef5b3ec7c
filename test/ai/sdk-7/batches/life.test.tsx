// A batch from its gathering to its results, with the real packages.
import { Output, tool } from "ai";
import { Agent, AnswerRejectedError, Parallel, run, Step } from "june";
import { plan, workflow } from "june/core";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { connect } from "../../../support/providers/batch/index.js";
import { delay, eventLog, throwing } from "../../../support/steps";
import { newSqliteFile, storeAt } from "../../../support/stores.js";
import { job, KINDS, replies, untilDone } from "./support";

const ABC = ["a", "b", "c"];

describe.each(KINDS)("%s", (kind) => {
  test("ready steps go out as one batch, the run parks, and a later start collects them", async () => {
    const { api, store, start, sent } = await job(kind);
    const parked = await start(ABC);
    const [{ id }] = api.batches;
    expect(sent()).toEqual([ABC]);
    expect(parked.waiting).toMatchObject([
      { kind: "sleep", batch: { provider: kind, id, requests: 3, done: 0 } },
    ]);
    expect(await store.list()).toMatchObject([
      { waiting: parked.waiting, wakeAt: parked.waiting[0].wakeAt },
    ]);

    api.batches[0].advance(2);
    expect((await start(ABC)).waiting[0].batch.done).toBe(kind === "openai" ? 2 : 0);
    api.batches[0].end();
    const { value, usage, snapshot } = await start(ABC);
    expect(value).toEqual(replies(ABC));
    expect([api.batches.length, api.live.length]).toEqual([1, 0]);
    expect(usage.lifetime).toMatchObject({ requests: 3, inputTokens: 30, outputTokens: 15 });
    expect(usage.spent.byStep.a).toMatchObject({ requests: 1, inputTokens: 10 });
    expect(Object.keys(snapshot).toSorted()).toEqual(["nonce", "spend", "steps", "version"]);
  });

  test("an edit sends one request, and switching batch off sends none", async () => {
    const { api, start, sent } = await job(kind, { autoEnd: {} });
    await untilDone(() => start(ABC));
    const edited = { a: "a", b: "b2", c: "c" };
    await untilDone(() => start(edited));
    expect(sent()).toEqual([ABC, ["b2"]]);
    expect((await start(edited, { batch: undefined })).value).toEqual(replies(["a", "b2", "c"]));
    expect(api.billed).toHaveLength(4);
  });

  test("a step has the request, key and result that it has live", async () => {
    const { api, ask, options } = await job(kind, { autoEnd: {}, reply: () => '{"n":1}' });
    const output = Output.object({ schema: z.object({ n: z.number() }) });
    const settings = { instructions: "Count.", prompt: "one", maxOutputTokens: 99, output };
    const body = (more) => (ctx) => ctx.step("a", ask({ ...settings, ...more }));
    const batched = await untilDone(() => workflow(body(), options));
    const live = await workflow(body({ batch: false }));
    const { text, output: made, usage, finishReason } = live.value;
    expect(batched.value).toMatchObject({ text, output: made, usage, finishReason });
    expect(batched.snapshot.steps.a.cacheKey).toBe(live.snapshot.steps.a.cacheKey);
    expect(api.batches[0].items[0].body).toEqual(api.live[0].body);
  });

  test("a tool loop takes a batch for each turn, and runs each tool and callback once", async () => {
    const reply = ({ prompt, toolResults }) =>
      toolResults.length > 0
        ? `${prompt} is done`
        : { toolCalls: [{ toolName: "look", input: { prompt } }] };
    const { api, start, sent } = await job(kind, { autoEnd: {}, reply });
    const seen = [];
    const look = tool({
      inputSchema: z.object({ prompt: z.string() }),
      execute: ({ prompt }) => seen.push(prompt),
    });
    let [begun, ended] = [0, 0];
    const settings = {
      tools: { look },
      onStepStart: () => void begun++,
      onStepEnd: () => void ended++,
    };
    const { value, usage } = await untilDone(() => start(ABC, settings));
    expect(value).toEqual(ABC.map((it) => `${it} is done`));
    expect(sent()).toEqual([ABC, ABC]);
    expect(seen.toSorted()).toEqual(ABC);
    expect([begun, ended, api.live.length]).toEqual([6, 6, 0]);
    expect(usage.spent.byStep.a.requests).toBe(1);
    expect((await start(ABC, settings)).usage.saved.byStep.a.requests).toBe(2);
  });

  test("one bad item fails one step, with its provider's message", async () => {
    const reply = ({ prompt }) =>
      prompt === "b" ? { status: 400, message: "Too long." } : "Fine.";
    const { start, sent } = await job(kind, { autoEnd: {}, reply });
    const { value } = await untilDone(() => start(ABC));
    expect(value).toMatchObject([
      "Fine.",
      { name: "AI_APICallError", message: "Too long." },
      "Fine.",
    ]);
    expect(sent()).toEqual([ABC]);
  });

  test("an item that meets an outage goes out again, maxRetries times", async () => {
    const reply = ({ prompt }) => (prompt === "b" ? { status: 500, message: "Oops." } : "Fine.");
    const { start, sent } = await job(kind, { autoEnd: {}, reply });
    const { value } = await untilDone(() => start(ABC));
    expect(value[1]).toMatchObject({ message: "Oops.", isRetryable: true });
    expect(sent()).toEqual([ABC, ["b"], ["b"]]);
  });

  test.each(["expired", "cancelled"])(
    "of a batch that is %s, only the missing items go again",
    async (state) => {
      const { api, start } = await job(kind);
      await start(ABC);
      api.batches[0].end(state, { done: 2 });
      api.autoEnd = {};
      expect((await untilDone(() => start(ABC))).value).toEqual(replies(ABC));
      expect(api.batches.map((it) => it.items.length)).toEqual([3, 1]);
      expect(api.billed.toSorted()).toEqual(ABC);
    },
  );

  test("a request that five batches have missed fails", async () => {
    const { api, start } = await job(kind, { autoEnd: { state: "expired", done: 0 } });
    const { value } = await untilDone(() => start(["a"]));
    expect(value[0].message).toContain("5 batches expired");
    expect(api.batches).toHaveLength(5);
  });

  test("a batch that the provider finds too large is split", async () => {
    const limits = kind === "openai" ? { requests: 2 } : { bytes: 400 };
    const { api, start } = await job(kind, { autoEnd: {}, limits });
    const prompts = [...ABC, "d", "e"];
    expect((await untilDone(() => start(prompts))).value).toEqual(replies(prompts));
    expect(api.billed.toSorted()).toEqual(prompts);
  });

  test("a wrong key fails each step as it would live", async () => {
    const { api, start } = await job(kind);
    api.key = "other";
    const { value, usage } = await start(ABC);
    expect(value).toMatchObject(ABC.map(() => ({ statusCode: 401 })));
    expect(usage.lifetime.requests).toBe(0);
  });

  test.each([
    ["status", { status: 500 }],
    ["status", "drop"],
    ["half", "drop"],
    ["half", "end"],
  ])("trouble at %s (%j) only puts the collection off", async (at, trouble) => {
    const { api, start } = await job(kind, { autoEnd: {} });
    await start(ABC);
    api.hook = ({ point }) => (point === at ? trouble : undefined);
    expect((await start(ABC)).status).toBe("waiting");
    api.hook = undefined;
    expect((await start(ABC)).value).toEqual(replies(ABC));
    expect(api.batches).toHaveLength(1);
  });

  test("results that are gone fail the run, which names the way out", async () => {
    const { api, store, start } = await job(kind, { autoEnd: {} });
    const [{ stepId }] = (await start(ABC)).waiting;
    api.batches[0].deleteResults();
    await expect(start(ABC)).rejects.toThrow(`drop the step "${stepId}"`);
    await expect(start(ABC)).rejects.toThrow("cannot be collected");
    await store.drop("job", stepId);
    expect((await untilDone(() => start(ABC))).value).toEqual(replies(ABC));
  });

  test.each(["drop", { status: 500 }])(
    "a batch that was made despite an error (%j) is found",
    async (trouble) => {
      const hook = ({ point }) => (point === "created" ? trouble : undefined);
      const { api, start, sent } = await job(kind, { hook });
      api.addForeign(3).end();
      const twin = api.addForeign(3);
      expect((await start(ABC)).waiting[0].batch).toEqual({ provider: kind, requests: 3, done: 0 });
      twin.end();
      expect((await start(ABC)).status).toBe("waiting");
      api.batches.at(-1).end();
      expect((await start(ABC)).value).toEqual(replies(ABC));
      expect(sent()).toEqual([ABC]);
    },
  );
});

test("a batch that was never made goes out again", async () => {
  const { api, start, sent } = await job("anthropic", { autoEnd: {} });
  api.hook = ({ point }) => (point === "create" ? ((api.hook = undefined), "drop") : undefined);
  expect((await untilDone(() => start(ABC))).value).toEqual(replies(ABC));
  expect(sent()).toEqual([ABC]);
});

test("over OpenAI's quota of tokens, smaller batches go one at a time", async () => {
  const { api, start } = await job("openai");
  const prompts = [...ABC, "d"];
  await start(prompts);
  api.batches[0].end("failed", {
    done: 0,
    error: { code: "token_limit_exceeded", message: "Enqueued token limit reached." },
  });
  await start(prompts);
  await start(prompts);
  expect(api.batches.map((it) => it.items.length)).toEqual([4, 2]);
  api.batches[1].end();
  api.autoEnd = {};
  expect((await untilDone(() => start(prompts))).value).toEqual(replies(prompts));
  expect(api.billed.toSorted()).toEqual(prompts);
});

test("a request that the provider's package won't batch fails alone", async () => {
  const { start, sent } = await job("anthropic", { autoEnd: {} });
  const settings = (id) =>
    id === "b" ? { providerOptions: { anthropic: { speed: "fast" } } } : {};
  const { value } = await untilDone(() => start(ABC, settings));
  expect(value).toMatchObject(["Re: a", { name: "AI_UnsupportedFunctionalityError" }, "Re: c"]);
  expect(sent()).toEqual([["a", "c"]]);
});

test("each model and each account has batches of its own, however often its provider is made", async () => {
  const { api, start, sent } = await job("openai");
  await start([...ABC, "d"], (id) => {
    const batch = connect("openai", api.url, id === "c" ? { organization: "other" } : {});
    return { batch, model: batch(id === "d" ? "gpt-5" : api.modelId) };
  });
  expect(sent().toSorted()).toEqual([["a", "b"], ["c"], ["d"]]);
});

test("with a cache, equal requests are one item, and a live run of another id reuses it", async () => {
  const cache = storeAt(newSqliteFile());
  const { api, start, sent } = await job("openai", { autoEnd: {} }, { cache });
  const prompts = { a: "x", b: "x", c: "y", e: "y", f: "y", g: "x" };
  const log = eventLog();
  const { value, usage } = await untilDone(() => start(prompts, {}, { onEvent: log.onEvent }));
  expect(value).toEqual(replies(Object.values(prompts)));
  expect(log.ids("cache.failed")).toEqual([]);
  expect(usage.spent.total.requests).toBe(2);
  expect((await start({ d: "y" }, { batch: false }, { runId: "other" })).value).toEqual(["Re: y"]);
  expect([sent(), api.live]).toEqual([[["x", "y"]], []]);
});

test("an edit that is undone while its batch is pending, or after, costs nothing more", async () => {
  const { api, start, sent } = await job("openai");
  await start(ABC);
  await start({ a: "a2", b: "b2", c: "c" });
  await start({ a: "a", b: "b2", c: "c" });
  for (const batch of api.batches) batch.end();
  await start({ a: "a", b: "b2", c: "c", d: "d" });
  expect((await start(ABC)).value).toEqual(replies(ABC));
  expect(sent()).toEqual([ABC, ["a2", "b2"], ["d"]]);
});

test("a failure is kept while a batch is pending, and tried again once the run has been done", async () => {
  const { api, start, sent } = await job("openai", {
    reply: () => ({ status: 400, message: "No." }),
  });
  await start(["a"]);
  await start(["a", "b"]);
  api.batches[0].end();
  await start(["a", "b"]);
  api.batches[1].end();
  expect((await start(["a", "b"])).status).toBe("done");
  await start(["a", "b"]);
  expect(sent()).toEqual([["a"], ["b"], ["a", "b"]]);
});

test("a retry that aborts a step finds it in its batch, and a run that gives up on one ends", async () => {
  const { ask, options, sent } = await job("openai");
  let failures = 0;
  const body = (attempts) => (ctx) => {
    async function both(ctx) {
      const asked = ctx.step("a", ask({ prompt: "a" }));
      if (failures-- > 0) {
        await ctx.step(`other-${attempts}`, () => delay(20).then(throwing(new Error("Not now."))));
      }
      return (await asked).text;
    }
    return ctx.retry("both", both, { attempts, delayMs: 0 }).catch((error) => error.message);
  };
  await workflow(body(2), options);
  failures = 1;
  const log = eventLog();
  expect((await workflow(body(2), { ...options, onEvent: log.onEvent })).status).toBe("waiting");
  expect([log.ids("step.aborted"), sent()]).toEqual([["a"], [["a"]]]);
  failures = 2;
  expect((await workflow(body(1), options)).value).toBe("Not now.");
});

test("batch cannot be switched off under a pending batch", async () => {
  const { api, start } = await job("openai");
  await start(ABC);
  await expect(start(ABC, { batch: false })).rejects.toThrow(
    /Step "a" is in a pending batch.*Put that back/,
  );
  api.batches[0].end();
  expect((await start(ABC)).value).toEqual(replies(ABC));
  expect(api.billed).toHaveLength(3);
});

test("a plan asks the provider nothing, and nobody else can answer a step's wait", async () => {
  const { api, store, ask, options } = await job("openai");
  const body = (ctx) => ctx.step("a", ask({ prompt: "a" }));
  await workflow(body, options);
  const { run, waiting } = await plan(body, options);
  expect([run, waiting, api.batches[0].polls]).toMatchObject([
    [],
    [{ kind: "batch", stepId: "a" }],
    0,
  ]);
  await expect(store.answer("job", waiting[0].id, "forged")).rejects.toThrow(AnswerRejectedError);
});

test("under an <Agent> and with no store, the run stays open, and holds no slot meanwhile", async () => {
  const { api, sent } = await job("anthropic", { autoEnd: {} });
  const log = eventLog();
  const { steps } = await run(
    <Agent model={api.model} batch={api.provider}>
      <Parallel concurrency={1}>
        {ABC.map((id) => (
          <Step key={id} id={id} prompt={id} />
        ))}
        <Step id="live" prompt="live" batch={false} />
      </Parallel>
    </Agent>,
    { onEvent: log.onEvent },
  );
  expect(Object.keys(steps).toSorted()).toEqual([...ABC, "live"]);
  expect(log.ids("step.finished").toSorted()).toEqual([...ABC, "live"]);
  expect([sent(), api.live.length]).toEqual([[ABC], 1]);
});
