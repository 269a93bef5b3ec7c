import { setImmediate } from "node:timers/promises";
import { tool } from "ai";
import { expect, test } from "vitest";
import { z } from "zod";
import { embed, generate, Parallel, Step, stepContext } from "../../src/index.js";
import { scriptedModel } from "../../src/kits/testing/index.js";
import { inProcess, json, upTo } from "./in-process.js";

const PRICED = { provider: "openai", modelId: "gpt-5.4-mini" };

/** Reads 40 documents, asks about each, and publishes the answers. */
function pipeline() {
  const model = scriptedModel(({ prompt }) => prompt.slice(0, 12), PRICED);
  const state = { verb: "Sum up", published: 0 };
  const it = inProcess(async (ctx) => {
    const summarize = async (n) => {
      const text = await ctx.step(`read-${n}`, () => `${n} ${"word ".repeat(400)}`);
      await ctx.step(`ask-${n}`, generate({ model, prompt: `${state.verb} ${text}` }));
      await ctx.step(`publish-${n}`, () => void state.published++, { final: true });
    };
    await Promise.all(upTo(40).map(summarize));
  });
  return { ...it, model, state };
}

test("a trial makes n calls and no effect, leaves the run as it was, and shows old beside new", async () => {
  const { june, run, model, state } = pipeline();
  await run();
  const before = await june("export", "r");
  state.verb = "Shorten";
  const { code, stdout, stderr } = await run("--trial=3");
  expect(code).toBe(0);
  expect(model.calls).toHaveLength(43);
  expect(stdout).toMatch(/^ask-0\n +Sum up 0 wor +│ Shorten 0 wo$/m);
  expect(stderr).toContain("3 of 3 old results");
  expect(stderr).toMatch(/The other 37 calls would use about [\d,]+ tokens \(\$0\.0\d+\) and take/);
  expect(await june("export", "r")).toEqual(before);
});

test("a first trial projects the calls behind steps that it didn't get to, and the run reuses its own", async () => {
  const { june, run, model, state } = pipeline();
  const trial = await json(run("--trial=5", "--cache", "--json"));
  expect([model.calls.length, state.published]).toEqual([5, 0]);
  expect(trial.rest.calls).toBe(35);
  expect(await json(june("runs", "--json"))).toEqual([]);

  const real = await json(run("--cache", "--json"));
  expect(real.cached).toEqual(trial.tried.map(({ id }) => id));
  expect(model.calls).toHaveLength(40);
  expect(trial.rest.usage.usd / real.usage.spent.total.usd).toBeCloseTo(1, 1);
});

test("a trial expects no call behind a step that runs again and mostly gives the same", async () => {
  const model = scriptedModel("Fine.");
  let version = 1;
  const { run } = inProcess(async (ctx) => {
    const summarize = async (n) => {
      // Instant reads may all be over before the first call, which leaves nothing to infer.
      const read = () => setImmediate(`${n} ${n % 10 === 9 ? version : ""}`);
      const prompt = await ctx.step(`read-${n}`, read, { cacheKey: `${version}` });
      await ctx.step(`ask-${n}`, generate({ model, prompt }));
    };
    await Promise.all(upTo(200).map(summarize));
  });
  await run();
  version = 2;
  const { rest } = await json(run("--trial=4", "--json"));
  expect(rest.inferred).toBeGreaterThan(0);
  // 16 are left. The estimate varies with how far the reads had got, but is far from one for each.
  expect(Math.abs(rest.calls - 16)).toBeLessThan(8);
});

test("a tree's trial passes over final calls, and those that --steps leaves out", async () => {
  const model = scriptedModel("Hi.");
  const { run } = inProcess(() => (
    <Parallel>
      {upTo(6).map((n) => (
        <Step key={n} id={`s-${n}`} model={model} prompt={`${n}`} final={n < 2} />
      ))}
    </Parallel>
  ));
  const { tried } = await json(run("--trial=2", "--json"));
  expect(tried.map(({ id }) => id)).toEqual(["s-2", "s-3"]);
  expect(model.calls).toHaveLength(2);
  expect((await json(run("--trial=2", "--steps=*5", "--json"))).tried).toMatchObject([
    { id: "s-5" },
  ]);
  expect(await run("--steps=*5")).toMatchObject({ code: 2 });
});

function agent(options, execute) {
  const call = { toolCalls: [{ toolName: "act", input: {} }] };
  const model = scriptedModel(({ turn }) => (turn ? "Done." : call));
  const tools = { act: tool({ inputSchema: z.object({}), execute, ...options }) };
  return inProcess(async (ctx) => ctx.step("agent", generate({ model, tools, prompt: "Act." })));
}

test.each([
  [false, ["looked"], ["Done."]],
  [true, [], []],
])(
  "a call that has begun gets the steps in its tools, unless final is %s",
  async (final, ran, results) => {
    const log = [];
    const { run } = agent({}, (_, options) =>
      stepContext(options).step("look", () => log.push("looked"), { final }),
    );
    const { tried } = await json(run("--trial=1", "--json"));
    expect([log, tried.map(({ after }) => after.result)]).toEqual([ran, results]);
  },
);

test("a trial counts embeddings, though they share a request", async () => {
  const asked = [];
  const doEmbed = async ({ values }) => {
    asked.push(values);
    return { embeddings: values.map(() => [1]), usage: { tokens: values.length }, warnings: [] };
  };
  const model = { specificationVersion: "v3", provider: "test", modelId: "vectors", doEmbed };
  const { run } = inProcess(async (ctx) =>
    Promise.all(upTo(9).map((n) => ctx.step(`text-${n}`, embed({ model, value: `${n}` })))),
  );
  expect((await json(run("--trial=2", "--json"))).rest.calls).toBe(7);
  expect(asked).toEqual([["0", "1"]]);
});

test("a trial doesn't use an approval", async () => {
  let acts = 0;
  const { june, run } = agent({ needsApproval: true }, () => ++acts);
  await run();
  await june("approve", "r");
  await run("--trial=1");
  expect(acts).toBe(0);
  await run();
  expect(acts).toBe(1);
});

test("a call that fails ends the trial, which shows what it has", async () => {
  const model = scriptedModel(["Fine.", new Error("No.")]);
  const { run } = inProcess(async (ctx) => {
    for (const n of upTo(5)) await ctx.step(`s-${n}`, generate({ model, prompt: `${n}` }));
  });
  const { code, stdout } = await run("--trial=4");
  expect(code).toBe(1);
  expect(stdout).toMatch(/s-0\n +Fine\.\n\ns-1\n +error\n +Error: No\./);
  expect(await run("--trial=0")).toMatchObject({ code: 2 });
});
