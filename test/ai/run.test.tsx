import { Output, stepCountIs } from "ai";
import { Agent, Catch, memoryStore, run, Step } from "june";
import { generate, idempotencyKey } from "june/ai";
import { workflow } from "june/core";
import { createOpenAI } from "june/sdk/openai";
import { scriptedModel } from "june/testing";
import { inspect } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { calling, countingTool } from "./support.js";

const YES = { approved: true };
const byTurn = (...replies) => scriptedModel(({ turn }) => replies[turn]);
const inputs = (waits) => waits.map(({ input }) => input.n).toSorted((a, b) => a - b);
const waitFor = (waits, n) => waits.find(({ input }) => input.n === n).id;

/** Each driver starts a run of the given model calls, side by side, by id. */
const drivers = {
  "workflow()": (calls, options) =>
    workflow(async (ctx) => {
      await Promise.all(
        Object.entries(calls).map(([id, call]) =>
          ctx.step(id, generate({ prompt: "Go", ...call })),
        ),
      );
    }, options),
  "<Step>": (calls, options) =>
    run(
      <Agent>
        {Object.entries(calls).map(([id, { model, ...call }]) => (
          <Agent key={id} model={model}>
            <Step id={id} prompt="Go" {...call} />
          </Agent>
        ))}
      </Agent>,
      options,
    ),
};

describe.each(Object.entries(drivers))("through %s", (_, start) => {
  const durable = () => ({ store: memoryStore(), runId: "r" });

  test("a finished call is reused, under either driver, until what it asks changes", async () => {
    const model = scriptedModel({ output: { at: "2030-01-01" } });
    const output = Output.object({
      schema: z.object({ at: z.string().transform((it) => new Date(it)) }),
    });
    const first = await start({ ask: { model, output } });
    expect(first.steps.ask.output).toEqual({ at: new Date("2030-01-01") });
    const snapshot = JSON.parse(JSON.stringify(first.snapshot));
    for (const resume of Object.values(drivers)) {
      expect((await resume({ ask: { model, output } }, { snapshot })).steps).toEqual(first.steps);
    }
    expect(model.calls).toHaveLength(1);
    await start({ ask: { model, output, instructions: "Be exact." } }, { snapshot });
    expect(model.calls).toHaveLength(2);
  });

  test("three approvals, two from one step, each get their own answer in reverse", async () => {
    const pay = countingTool({ needsApproval: true });
    const calls = {
      two: { model: byTurn(calling("pay", 1, 2), "Both."), tools: { pay } },
      one: { model: byTurn(calling("pay", 3), "One."), tools: { pay } },
    };
    const options = durable();
    let outcome = await start(calls, options);
    for (const n of [3, 2, 1]) {
      expect(inputs(outcome.waiting)).toEqual([1, 2, 3].slice(0, n));
      await options.store.answer("r", waitFor(outcome.waiting, n), {
        ...YES,
        input: { n: n * 10 },
      });
      outcome = await start(calls, options);
    }
    expect(pay.ran).toEqual([30, 10, 20]);
    expect(outcome.steps.two.toolCalls.map(({ input, output }) => [input.n, output.done])).toEqual([
      [10, 10],
      [20, 20],
    ]);
  });

  test("after a restart, one call is approved and another denied", async () => {
    const pay = countingTool({ needsApproval: true });
    const model = byTurn(calling("pay", 1, 2), "Done.");
    const calls = { ask: { model, tools: { pay } } };
    const options = durable();
    const { waiting } = await start(calls, options);
    const answer = (n, decision) => options.store.answer("r", waitFor(waiting, n), decision);
    await expect(answer(1, { ...YES, input: { n: "one" } })).rejects.toMatchObject({
      reason: "invalid",
    });
    await answer(1, YES);
    await answer(2, { approved: false, reason: "Too much" });
    const { steps } = await start(calls, options);
    expect(pay.ran).toEqual([1]);
    expect(steps.ask.toolCalls).toMatchObject([{ output: { done: 1 } }, { denied: true }]);
    expect(model.calls.map(({ toolResults }) => toolResults.map(({ output }) => output))).toEqual([
      [],
      [{ done: 1 }, "Too much"],
    ]);
  });

  test("an approval that comes too late fails the step", async () => {
    const pay = countingTool({ needsApproval: true });
    const ask = { model: byTurn(calling("pay", 1)), tools: { pay }, approvalTimeoutMs: 10 };
    await expect(start({ ask }, { keepOpen: true })).rejects.toMatchObject({
      name: "WaitTimeoutError",
    });
    expect(pay.ran).toEqual([]);
  });

  test("a loop that stops before its output fails, and isn't saved as done", async () => {
    const model = scriptedModel(calling("add", 1));
    const ask = {
      model,
      tools: { add: countingTool() },
      output: Output.json(),
      stopWhen: stepCountIs(1),
    };
    const handle = start({ ask });
    await expect(handle).rejects.toMatchObject({ name: "IncompleteReplyError" });
    expect(handle.snapshot().steps).toEqual({});
  });

  test.each([
    [true, { requests: 1, ran: [2] }],
    [false, { requests: 3, ran: [1, 2] }],
  ])("killed in its second tool, with checkpoint: %s", async (checkpoint, repeated) => {
    const script = [calling("add", 1), calling("add", 2), "Done."];
    const hang = vi.fn(({ n }) => (n === 1 ? "Added." : new Promise(() => {})));
    const options = durable();
    const dying = start(
      {
        ask: {
          model: byTurn(...script),
          tools: { add: countingTool({ execute: hang }) },
          checkpoint,
        },
      },
      options,
    );
    await vi.waitFor(() => expect(hang).toHaveBeenCalledTimes(2), { interval: 1 });

    const [model, add] = [byTurn(...script), countingTool()];
    const { steps } = await start(
      { ask: { model, tools: { add }, checkpoint } },
      { ...options, takeover: true },
    );
    expect({ requests: model.calls.length, ran: add.ran }).toEqual(repeated);
    expect(steps.ask.toolCalls).toHaveLength(2);
    dying.abort();
    await dying.then(undefined, () => {});
  });
});

test("50 tool turns before an approval are stored once each, and none runs again", async () => {
  async function pauseAfter(turns) {
    const model = scriptedModel(({ turn }) =>
      turn > turns ? "Done." : calling(turn < turns ? "add" : "pay", turn),
    );
    const tools = { add: countingTool(), pay: countingTool({ needsApproval: true }) };
    const calls = { ask: { model, tools, stopWhen: stepCountIs(60) } };
    const { snapshot } = await drivers["workflow()"](calls);
    return { calls, snapshot, size: JSON.stringify(snapshot).length };
  }
  const [short, long] = [await pauseAfter(10), await pauseAfter(50)];
  expect(long.size).toBeLessThan(5 * short.size);
  const { calls, snapshot } = long;
  const { steps } = await drivers["workflow()"](calls, { snapshot, onApproval: () => YES });
  const { model, tools } = calls.ask;
  expect([steps.ask.toolCalls.length, model.calls.length, tools.add.ran.length]).toEqual([
    51, 52, 50,
  ]);
});

test("a retry voids a stream's partial text, asks for approval again, and keeps the tool's key", async () => {
  const keys = [];
  const pay = countingTool({
    needsApproval: true,
    execute: (_, it) => keys.push(idempotencyKey(it)),
  });
  const broken = { text: "It was ", error: new Error("Reset") };
  const model = scriptedModel([calling("pay", 1), broken, calling("pay", 1), "All paid."]);
  const shown = [];
  const onApproval = vi.fn(() => YES);
  function onEvent(event) {
    if (event.id !== "ask") return;
    if (event.type === "step.started") shown.push("");
    if (event.type === "step.delta") shown.push(shown.pop() + event.text);
  }
  const call = generate({ model, prompt: "Go", tools: { pay }, stream: true });
  await workflow(
    (ctx) => ctx.retry("again", (ctx) => ctx.step("ask", call), { attempts: 2, delayMs: 0 }),
    {
      onEvent,
      onApproval,
    },
  );
  expect(shown.filter(Boolean)).toEqual(["It was ", "All paid."]);
  expect(shown.at(-1)).toBe("All paid.");
  expect(onApproval).toHaveBeenCalledTimes(2);
  expect(keys).toEqual([expect.stringMatching(/\w{8}/), keys[0]]);
});

test("a secret in headers is sent, and is in no snapshot, store, trace, event or log", async () => {
  const secret = "s3cr3t-t0ken";
  const logs = ["log", "warn", "error"].map((name) => vi.spyOn(console, name));
  const fetch = vi.fn(async () =>
    Response.json({ error: { message: "Refused" } }, { status: 401 }),
  );
  const refusing = createOpenAI({ apiKey: secret, baseURL: "http://127.0.0.1/v1", fetch })(
    "gpt-4o",
  );
  const tools = { pay: countingTool({ needsApproval: true }) };
  const [store, events] = [memoryStore(), []];
  const outcome = await run(
    <Agent model={refusing} headers={{ "x-token": secret }}>
      {[false, true].map((stream) => (
        <Catch key={String(stream)} fallback={() => null}>
          <Step id={`fails-${stream}`} prompt="Go" stream={stream} />
        </Catch>
      ))}
      <Step id="finishes" prompt="Go" model={scriptedModel("Done.")} />
      <Step id="pauses" prompt="Go" model={byTurn(calling("pay", 1))} tools={tools} checkpoint />
    </Agent>,
    { store, runId: "r", onEvent: (event) => events.push(event) },
  );
  expect(fetch.mock.calls.map(([, { headers }]) => headers["x-token"])).toEqual([secret, secret]);
  expect([outcome.status, Object.keys(outcome.failed).length]).toEqual(["waiting", 2]);
  const kept = [
    { ...outcome },
    events,
    await store.snapshot("r"),
    await store.list(),
    logs.map((it) => it.mock.calls),
  ];
  expect(inspect(kept, { depth: null, maxStringLength: null, maxArrayLength: null })).not.toContain(
    secret,
  );
});
