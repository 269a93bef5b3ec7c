import { tool } from "ai";
import { approval, generate, Step, stepContext } from "june";
import { checkResume, scriptedModel } from "june/testing";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { throwing } from "../support/steps.js";

const one = () => 1;
const toolOf = (execute, more = {}) => tool({ inputSchema: z.object({}), execute, ...more });
const inStep = toolOf((_, options) => stepContext(options).step("charge", one));

/** Calls the tools of each turn, then answers. */
const calling = (...turns) =>
  scriptedModel(({ turn }) =>
    turns[turn] ? { toolCalls: turns[turn].map((toolName) => ({ toolName, input: {} })) } : "Done.",
  );

const agent =
  ({ final, prompt = () => "Go", ...call } = {}) =>
  async (ctx) => {
    const asked = {
      model: calling(["pay"]),
      tools: { pay: toolOf(one) },
      prompt: prompt(),
      ...call,
    };
    return (await ctx.step("agent", generate(asked), { final })).text;
  };

const CLEAN = { problems: [], repeats: [] };
const effects = ["pay"];

describe("a tool in a model call that a crash starts over", () => {
  test("is a repeat, and a problem only if it is named as an effect", async () => {
    const { problems, repeats, interruptedAfter } = await checkResume(agent());
    expect([problems, interruptedAfter]).toEqual([[], ["agent"]]);
    const message = expect.stringMatching(/tool 'pay'.* final.* checkpoint.* stepContext/);
    expect(repeats).toEqual([
      { cause: "interrupted", id: "agent", tool: "pay", after: "agent", message },
    ]);
    for (const name of ["pay", "agent"]) {
      expect((await checkResume(agent(), { effects: [name] })).problems).toEqual([
        { kind: "repeated", id: "agent", after: "agent", message },
      ]);
    }
  });

  test.each([
    ["streams", { stream: true }],
    ["stops on its tool", { stopWhen: () => true }],
    ["has its own prepareStep", { prepareStep: () => ({}) }],
    ["has step options", { final: false }],
    ["has its own prepareCall", { prepareCall: (settings) => settings }],
    ["has a tool that throws", { tools: { pay: toolOf(throwing(new Error("half paid"))) } }],
    [
      "has a tool that reports progress",
      {
        tools: {
          pay: toolOf(async function* () {
            yield 1;
          }),
        },
      },
    ],
  ])("is found in a call that %s, and final mends it", async (_, call) => {
    expect((await checkResume(agent(call))).repeats).toMatchObject([{ tool: "pay" }]);
    expect(await checkResume(agent({ ...call, final: true }), { effects })).toMatchObject(CLEAN);
  });

  test.each([
    ["checkpoint", { checkpoint: true }],
    ["stepContext", { tools: { pay: inStep } }],
    ["an approval", { tools: { pay: toolOf(one, { needsApproval: true }) } }],
  ])("is no repeat with %s", async (_, call) => {
    const onApproval = () => ({ approved: true });
    expect(await checkResume(agent(call), { effects, onApproval })).toMatchObject(CLEAN);
  });

  test("is found under React", async () => {
    const step = (final) => (
      <Step
        id="agent"
        model={calling(["pay"])}
        tools={{ pay: toolOf(one) }}
        prompt="Go"
        final={final}
      />
    );
    expect((await checkResume(step(undefined), { effects })).problems).toHaveLength(1);
    expect(await checkResume(step(true), { effects })).toMatchObject(CLEAN);
  });

  test("may read something new each time", async () => {
    const report = await checkResume(agent({ tools: { pay: toolOf(Math.random) } }));
    expect([report.problems, report.repeats.length]).toEqual([[], 1]);
  });
});

test("a changed key repeats a call's tools and the steps in them, unless the call is final", async () => {
  const call = {
    model: calling(["pay"]),
    prompt: () => crypto.randomUUID(),
    tools: { pay: inStep },
  };
  const options = { effects: ["agent/pay/charge"] };
  const { repeats, problems } = await checkResume(agent(call), options);
  const message = expect.stringContaining("Mark 'agent' final");
  expect(repeats).toMatchObject([
    { cause: "changed", id: "agent/pay/charge", message },
    { cause: "changed", id: "agent", tool: "pay", message },
  ]);
  expect(problems.at(-1)).toMatchObject({ kind: "repeated", id: "agent/pay/charge" });
  expect(await checkResume(agent({ ...call, final: true }), options)).toMatchObject(CLEAN);
});

test.each([
  ["a step", one],
  ["a wait", approval("Refund?")],
])("a caught failure that %s follows is tried again, unless it is kept", async (_, refund) => {
  const saga = async (ctx) => {
    await ctx.step("charge", one);
    await ctx.step("ship", throwing(new Error("no van"))).catch(() => ctx.step("refund", refund));
  };
  const message = expect.stringContaining("Mark 'ship' final");
  expect(await checkResume(saga)).toMatchObject({
    problems: [],
    repeats: [{ cause: "failed", id: "ship", after: "refund", message }],
  });
  expect((await checkResume(saga, { effects: ["ship"] })).problems).toMatchObject([{ id: "ship" }]);
  for (const fix of [{ final: true }, { keepFailures: true }]) {
    expect(await checkResume(saga, { effects: ["ship"], ...fix })).toMatchObject(CLEAN);
  }
});

test("the steps in finished tool calls are not unused, but one with a random id is", async () => {
  const model = calling(["pay", "pay"], ["pay"], ["ask"]);
  const ask = toolOf((_, options) => stepContext(options).step("ok", approval("Close?")));
  const body = async (ctx) => {
    await ctx.step("first", one);
    await agent({ model, tools: { pay: inStep, ask } })(ctx);
  };
  expect(await checkResume(body)).toMatchObject({ ...CLEAN, outcome: { status: "waiting" } });

  const pay = toolOf((_, options) => stepContext(options).step(crypto.randomUUID(), one));
  const { problems } = await checkResume(agent({ tools: { pay } }));
  expect(problems).toContainEqual(expect.objectContaining({ kind: "unused" }));
});

test("an effect that never ran is refused", async () => {
  await expect(checkResume(agent(), { effects: ["pya"] })).rejects.toThrow(/'pya'.*'pay'/);
  await expect(checkResume(agent(), { effects: "pay" })).rejects.toThrow("must be an array");
});

test("an effect whose key has changed is one problem, which names the fix", async () => {
  let key = 0;
  const pay = (ctx) => ctx.step("pay", one, { cacheKey: String(key++) });
  expect((await checkResume(pay, { effects: ["pay"] })).problems).toMatchObject([
    { kind: "repeated", id: "pay", message: expect.stringContaining("Mark 'pay' final") },
  ]);
});
