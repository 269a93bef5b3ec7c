// Batches beside the rest of June, and after edits and failures.
import { tool } from "ai";
import {
  Agent,
  child,
  defineWorkflow,
  generate,
  memoryStore,
  Parallel,
  Retry,
  run,
  Step,
  stepContext,
  useWorkflow,
} from "june";
import { workflow } from "june/core";
import { map } from "june/data";
import { checkResume } from "june/testing";
import { Evaluate, exact } from "june/train";
import { expect, test } from "vitest";
import { z } from "zod";
import { delay, throwing, until } from "../../../support/steps";
import { job, replies, untilDone } from "./support";

const ABC = ["a", "b", "c"];
const endAll = (api) => api.batches.forEach((it) => it.ended || it.end());
const calling = ({ prompt, toolResults }) =>
  prompt.startsWith("sub") || toolResults.length > 0
    ? `${prompt} is done`
    : { toolCalls: [{ toolName: "look", input: { prompt } }] };
const inputSchema = z.object({ prompt: z.string() });

test("a step whose headers change while its batch is pending doesn't get the old reply", async () => {
  const { api, start, sent } = await job("anthropic");
  await start(["a"], { headers: { "x-variant": "old" } });
  api.autoEnd = {};
  endAll(api);
  await untilDone(() => start(["a"], { headers: { "x-variant": "new" } }));
  expect(sent()).toEqual([["a"], ["a"]]);
});

test("a trial asks live, and leaves a pending batch alone", async () => {
  const { api, start, sent, store } = await job("openai");
  await start(["a"]);
  const copy = { store: undefined, runId: undefined, snapshot: await store.snapshot("job") };
  const { steps } = await start(ABC, {}, { ...copy, trialTerms: { calls: 1, pattern: "*" } });
  expect([Object.keys(steps), api.live.length, sent()]).toEqual([["b"], 1, [["a"]]]);
});

test("a reply that was kept for an undone edit obeys maxAgeMs", async () => {
  let version = "old";
  const { api, ask, options } = await job("openai", { reply: () => version });
  const body = (prompt) => async (ctx) => {
    const [a] = await Promise.all([
      ctx.step("a", ask({ prompt }), { maxAgeMs: 300 }),
      ctx.step("b", ask({ prompt: "b" })),
    ]);
    return a.text;
  };
  await workflow(body("news"), options);
  endAll(api);
  api.autoEnd = {};
  await untilDone(() => workflow(body("other"), options));
  version = "new";
  await delay(600);
  expect((await untilDone(() => workflow(body("news"), options))).value).toBe("new");
});

test("downloads that are cut three times bill nothing twice", async () => {
  const { api, start } = await job("anthropic", { autoEnd: {} });
  const prompts = [...ABC, "d"];
  await start(prompts);
  api.hook = ({ point }) => (point === "half" ? "end" : undefined);
  for (let look = 0; look < 2; look++) await start(prompts);
  await expect(start(prompts)).rejects.toThrow("only 2 of its 4 replies");
  api.hook = undefined;
  await untilDone(() => start(prompts));
  expect(api.billed.toSorted()).toEqual(prompts);
});

test("a batch with no saved id is not ruled out by a download that is cut", async () => {
  const { api, start } = await job("anthropic");
  api.hook = ({ point }) => (point === "created" ? "drop" : undefined);
  await start(["a"]);
  endAll(api);
  api.hook = ({ point }) => (point === "half" ? "end" : undefined);
  api.autoEnd = {};
  await start(["a"]);
  api.hook = undefined;
  await untilDone(() => start(["a"]));
  expect(api.billed).toEqual(["a"]);
});

test.each(["run", "map"])(
  "batch cannot be switched off under a pending batch after a failed %s",
  async (how) => {
    const { api, ask, options } = await job("openai");
    const body = (batch, fails) => (ctx) => {
      const one = (ctx, id) =>
        id === "bad"
          ? fails && ctx.step("x", () => delay(30).then(throwing(new Error("Down."))))
          : ctx.step(id, ask({ prompt: id, ...batch }));
      return how === "map"
        ? map(ctx, "m", ["a", "bad"], { key: (it) => it }, one)
        : Promise.all([one(ctx, "a"), one(ctx, "bad")]);
    };
    await workflow(body({}, false), options);
    await expect(workflow(body({}, true), options)).rejects.toThrow();
    endAll(api);
    await workflow(body({ batch: false }, false), options).catch(() => {});
    expect(api.billed).toEqual(["a"]);
  },
);

test.each([0, 1])(
  "a map that has failed beside a pending batch recovers (maxFailures %i)",
  async (maxFailures) => {
    const { api, ask, options } = await job("openai");
    let state = "absent";
    const body = (ctx) =>
      map(
        ctx,
        "m",
        state === "absent" ? ["a"] : ABC,
        { key: (it) => it, maxFailures },
        async (ctx, id) => {
          if (id !== "a") {
            await ctx.step("fetch", async () => {
              await delay(30);
              if (state === "down") throw new Error("Down.");
            });
          }
          return (await ctx.step("ask", ask({ prompt: id }))).text;
        },
      );
    await workflow(body, options);
    state = "down";
    await expect(workflow(body, options)).rejects.toThrow();
    state = "up";
    endAll(api);
    api.autoEnd = {};
    const seen = [];
    for (let round = 0; round < 5; round++) {
      seen.push(
        await workflow(body, options).then(
          ({ status }) => status,
          ({ name }) => name,
        ),
      );
    }
    expect(seen).toContain("done");
  },
);

test("a sub-agent of a batched call", async () => {
  const { api, start } = await job("openai", { autoEnd: {}, reply: calling });
  const look = tool({
    inputSchema,
    execute: async ({ prompt }, options) =>
      (
        await stepContext(options).step(
          "sub",
          generate({ model: api.model, batch: api.provider, prompt: `sub ${prompt}` }),
        )
      ).text,
  });
  const { value, usage } = await untilDone(() => start(ABC, { tools: { look } }));
  expect(value).toEqual(ABC.map((it) => `${it} is done`));
  expect([api.batches.length, api.billed.length, usage.lifetime.requests]).toEqual([3, 9, 9]);
});

test.each([{}, { checkpoint: true }])(
  "a tool approval in a batched loop, with %j",
  async (more) => {
    const { api, start, store } = await job("openai", { autoEnd: {}, reply: calling });
    let runs = 0;
    const look = tool({ inputSchema, needsApproval: true, execute: () => ++runs });
    const go = () => start(ABC, { tools: { look }, ...more });
    await go();
    for (const { id } of (await go()).waiting) await store.answer("job", id, { approved: true });
    const { usage } = await untilDone(go);
    expect([runs, api.billed.length, usage.lifetime.requests]).toEqual([3, 6, 6]);
  },
);

test("final steps", async () => {
  const { api, start } = await job("openai", { autoEnd: {}, reply: calling }, { final: true });
  let runs = 0;
  const look = tool({ inputSchema, execute: () => ++runs });
  const { snapshot } = await untilDone(() => start(ABC, { tools: { look } }));
  expect([runs, api.billed.length]).toEqual([3, 6]);
  expect(Object.keys(snapshot).toSorted()).toEqual(["nonce", "spend", "steps", "version"]);
});

test("children and useWorkflow share a batch", async () => {
  const { ask, options, sent } = await job("openai", { autoEnd: {} });
  const inner = defineWorkflow("inner", (ctx, prompt) => ctx.step("x", ask({ prompt })));
  const Flow = ({ id }) => void useWorkflow(id, (ctx) => ctx.step("c", child(inner, id)));
  await untilDone(() =>
    run(
      <Parallel>
        {ABC.map((id) => (
          <Flow key={id} id={id} />
        ))}
      </Parallel>,
      options,
    ),
  );
  expect(sent()).toEqual([ABC]);
});

test("a <Retry> sends as many requests as it has attempts", async () => {
  const { api, options, sent } = await job("openai", {
    autoEnd: {},
    reply: () => ({ status: 400 }),
  });
  const element = (
    <Retry id="r" attempts={3} delayMs={0}>
      <Step id="a" prompt="a" model={api.model} batch={api.provider} />
    </Retry>
  );
  await expect(untilDone(() => run(element, options))).rejects.toThrow("400");
  expect(sent()).toHaveLength(3);
});

test("no secret is saved", async () => {
  const { start } = await job("openai");
  const settings = { headers: { "x-secret": "hunter2" } };
  const { snapshot } = await start(ABC, settings);
  expect(JSON.stringify(snapshot)).not.toMatch(/hunter2|Bearer/);
});

test("a fork collects its original's batch", async () => {
  const { api, start, store } = await job("openai");
  const { snapshot } = await start(ABC);
  await store.drop("job", "a");
  endAll(api);
  expect((await start(ABC, {}, { runId: "fork", snapshot })).value).toEqual(replies(ABC));
  expect((await start(ABC)).value).toEqual(replies(ABC));
  expect(api.billed).toHaveLength(3);
});

test("with no store, a parked run's snapshot collects", async () => {
  const { api, start } = await job("openai", {}, { store: undefined, runId: undefined });
  const handle = start(ABC);
  await until(() => api.batches.length > 0);
  handle.park();
  const { snapshot } = await handle;
  endAll(api);
  expect((await start(ABC, {}, { snapshot })).value).toEqual(replies(ABC));
  expect(api.billed).toHaveLength(3);
});

test("checkResume finds no problem", async () => {
  const { ask } = await job("openai", { autoEnd: {} });
  const { problems } = await checkResume(async (ctx) => {
    const { text } = await ctx.step("a", ask({ prompt: "a" }));
    return (await ctx.step("b", ask({ prompt: text }))).text;
  });
  // The server numbers its replies.
  expect(problems.filter(({ message }) => !message.includes("responseId"))).toEqual([]);
});

test("<Evaluate> under an <Agent batch>", async () => {
  const { api, options, sent } = await job("openai", { autoEnd: {} });
  const element = (
    <Agent model={api.model} batch={api.provider}>
      <Evaluate
        id="e"
        rows={ABC.map((id) => ({ id, data: id }))}
        render={(it) => <Step id="s" prompt={it} />}
        scorers={{ same: exact((it) => `Re: ${it}`) }}
      />
    </Agent>
  );
  await untilDone(() => run(element, options));
  expect(sent()).toEqual([ABC]);
});

test.each(["openai", "anthropic"])("%s gets a file as it does live", async (kind) => {
  const { api, ask, options } = await job(kind, { autoEnd: {} });
  const content = [
    { type: "text", text: "a" },
    { type: "file", mediaType: "image/png", data: new Uint8Array([137, 80, 78, 71, 1]) },
  ];
  const body = (more) => (ctx) =>
    ctx.step("a", ask({ prompt: [{ role: "user", content }], maxOutputTokens: 9, ...more }));
  await untilDone(() => workflow(body(), options));
  await workflow(body({ batch: false }));
  expect(api.batches[0].items[0].body).toEqual(api.live[0].body);
});

test("a model of another server is not sent to the batch provider's", async () => {
  const { start, sent } = await job("openai", { autoEnd: {} });
  const other = await job("openai");
  const { value } = await start(["a"], { model: other.api.model });
  expect(value[0].message).toContain("another server");
  expect(sent()).toEqual([]);
});

test("refresh takes no reply that an earlier, finished job left", async () => {
  let version = "old";
  const cache = memoryStore();
  const { api, start } = await job("openai", { reply: () => version }, { cache });
  await start(["a", "b"]);
  endAll(api);
  await start(["b"]);
  [version, api.autoEnd] = ["new", {}];
  const more = { cache: { store: cache, mode: "refresh" } };
  expect((await untilDone(() => start(["a"], {}, more))).value).toEqual(["new"]);
});

test("a new cacheKey doesn't get the reply that was asked for under the old one", async () => {
  const { api, start, sent } = await job("openai");
  await start(["a"], { cacheKey: "v1" });
  endAll(api);
  api.autoEnd = {};
  await untilDone(() => start(["a"], { cacheKey: "v2" }));
  expect(sent()).toHaveLength(2);
});

test("a reply is kept when the tool that it calls times out", async () => {
  const { api, ask, options } = await job("openai", { autoEnd: {}, reply: calling });
  let calls = 0;
  const look = tool({ inputSchema, execute: () => delay(calls++ === 0 ? 600 : 0, "ok") });
  const body = (ctx) =>
    ctx.retry(
      "r",
      (ctx) =>
        ctx.step("a", ask({ prompt: "a", tools: { look }, checkpoint: true }), { timeoutMs: 300 }),
      { attempts: 2, delayMs: 0 },
    );
  await untilDone(() => workflow(body, options));
  expect(api.billed).toHaveLength(2);
});

test("a retry around two steps keeps the failure of one while the other's batch is pending", async () => {
  const reply = ({ prompt }) => (prompt === "bad" ? { status: 400 } : "Fine.");
  const { api, ask, options } = await job("openai", { autoEnd: {}, reply });
  const body = (ctx) =>
    ctx.retry(
      "r",
      (ctx) => Promise.all(["bad", "good"].map((id) => ctx.step(id, ask({ prompt: id })))),
      { attempts: 3, delayMs: 0 },
    );
  await expect(untilDone(() => workflow(body, options))).rejects.toThrow("400");
  expect(api.billed).toEqual(["good"]);
});

test("a map that one item's error has ended sends no other item again", async () => {
  let isBad = true;
  const reply = ({ prompt }) => (isBad && prompt === "a" ? { status: 400 } : "Fine.");
  const { api, ask, options } = await job("openai", { autoEnd: {}, reply }, { concurrency: 1 });
  const body = (ctx) =>
    map(ctx, "m", ABC, { key: (it) => it }, (ctx, prompt) => ctx.step("x", ask({ prompt })));
  await expect(untilDone(() => workflow(body, options))).rejects.toThrow();
  isBad = false;
  await untilDone(() => workflow(body, options));
  expect(api.billed.toSorted()).toEqual(ABC);
});

test("a reply that a failed map has collected is used once batch is off", async () => {
  let isBad = true;
  const reply = ({ prompt }) => (isBad && prompt === "a" ? { status: 400 } : "Fine.");
  const { api, ask, options } = await job("openai", { autoEnd: {}, reply }, { concurrency: 1 });
  const items = [...ABC, "d", "e", "f"];
  const body = (more) => (ctx) =>
    map(ctx, "m", items, { key: (it) => it }, (ctx, prompt) =>
      ctx.step("x", ask({ prompt, ...more })),
    );
  await expect(untilDone(() => workflow(body(), options))).rejects.toThrow();
  isBad = false;
  await workflow(body({ batch: false }), options);
  expect(api.billed.toSorted()).toEqual(items);
});

test.each([true, false])(
  "a run that reports a failure and throws it recovers (batch: %s)",
  async (isBatched) => {
    const { api, ask, options } = await job("openai");
    let state = "absent";
    const item = async (ctx, id) => {
      if (id === "b") {
        await ctx.step("fetch", () =>
          delay(30).then(state === "down" ? throwing(new Error("Down.")) : () => id),
        );
      }
      return (await ctx.step("ask", ask({ prompt: id, ...(!isBatched && { batch: false }) }))).text;
    };
    const body = (ctx) =>
      map(ctx, "m", state === "absent" ? ["a"] : ["a", "b"], { key: (it) => it }, item).catch(
        async (error) => {
          await ctx.step("alert", () => "sent");
          throw error;
        },
      );
    await workflow(body, options);
    state = "down";
    await expect(workflow(body, options)).rejects.toThrow();
    state = "up";
    endAll(api);
    api.autoEnd = {};
    const seen = [];
    for (let round = 0; round < 8; round++) {
      seen.push(
        await workflow(body, { ...options, keepFailures: false }).then(
          ({ status }) => status,
          ({ name }) => name,
        ),
      );
      await delay(50);
    }
    expect(seen).toContain("done");
  },
);
