import * as sdk7 from "ai-7";
import { generate, stepContext } from "june/ai";
import { memoryStore, workflow } from "june/core";
import { scriptedModel } from "june/testing";
import { expect, test } from "vitest";
import { keepQuiet } from "../support/quiet.js";
import { calling, counted, decide, serve } from "./support.js";

keepQuiet();

const SOURCE = { sourceType: "url", id: "s", url: "https://example.com/", title: "Terms" };

/** The model, with reasoning and a source before its first reply. */
function thoughtful(model) {
  const transform = (part, controller) => {
    controller.enqueue(part);
    if (part.type !== "stream-start" || model.calls.length > 1) return;
    controller.enqueue({ type: "reasoning-start", id: "r" });
    for (const delta of ["Let me ", "think."]) {
      controller.enqueue({ type: "reasoning-delta", id: "r", delta });
    }
    controller.enqueue({ type: "reasoning-end", id: "r" });
    controller.enqueue({ type: "source", ...SOURCE, providerMetadata: { it: {} } });
  };
  const doStream = async (options) => ({
    stream: (await model.doStream(options)).stream.pipeThrough(new TransformStream({ transform })),
  });
  return { ...model, doStream };
}

async function partsOf(options, onApproval?) {
  const parts = [];
  const onEvent = ({ type, part }) => type === "step.part" && parts.push(part);
  const call = generate({ prompt: "Go.", stream: true, ...options });
  await workflow((ctx) => ctx.step("a", call), {
    store: memoryStore(),
    runId: "r",
    onEvent,
    onApproval,
  });
  return parts;
}

const callOf = (toolName, turn) => ({
  type: "tool-call",
  toolCallId: `call-${turn}-1`,
  toolName,
  input: { order: "7" },
});

test("step.part events tell all of a stream but its text", async () => {
  const tools = {
    yields: counted({}, async function* () {
      yield 1n;
    }),
    fails: counted({}, (_, options) =>
      stepContext(options).step("x", () => Promise.reject(new RangeError("No"))),
    ),
  };
  const script = () => thoughtful(scriptedModel([calling("yields"), calling("fails"), "Done."]));
  expect(await partsOf({ model: script(), tools, checkpoint: true })).toEqual([
    { type: "reasoning", text: "Let me " },
    { type: "reasoning", text: "think." },
    { type: "source", source: SOURCE },
    callOf("yields", 1),
    { type: "tool-result", toolCallId: "call-1-1", output: "1", preliminary: true },
    { type: "tool-result", toolCallId: "call-1-1", output: "1" },
    { type: "next-turn" },
    callOf("fails", 2),
    {
      type: "tool-steps",
      toolCallId: "call-2-1",
      prefix: expect.stringMatching(/^a\/fails-\w+\/$/),
    },
    { type: "tool-error", toolCallId: "call-2-1", error: { name: "RangeError", message: "No" } },
    { type: "next-turn" },
  ]);
  expect(await partsOf({ model: script(), tools, stream: false })).toEqual([]);
  expect(await partsOf({ model: scriptedModel("Only text.") })).toEqual([]);
});

test("step.part events start over after a pause, and tell a denial from a result", async () => {
  const options = {
    model: scriptedModel([calling("pay"), "Sorry."]),
    tools: { pay: counted({ needsApproval: true }) },
  };
  expect(await partsOf(options, () => ({ approved: false, reason: "No" }))).toEqual([
    callOf("pay", 1),
    callOf("pay", 1),
    { type: "tool-denied", toolCallId: "call-1-1", reason: "No" },
    { type: "next-turn" },
  ]);
});

test("a page on AI SDK 7 gets reasoning, sources and every kind of call once, across an approval", async () => {
  const tools = {
    pay: counted({ needsApproval: true, type: "dynamic" }),
    look: counted({ toModelOutput: () => ({ type: "text", value: "short" }) }, () => "long"),
  };
  const model = thoughtful(
    scriptedModel([{ text: "Paying.", ...calling("look", "pay", "unknown") }, "Paid."]),
  );
  const server = serve(model, { tools });
  const page = await server.open({ client: sdk7 });
  await page.sendMessage({ text: "Pay." });
  await decide(page, { approved: true });
  for (const { parts } of [page.lastMessage, (await server.messages())[1]]) {
    expect(parts.filter(({ type }) => type !== "step-start")).toMatchObject([
      { type: "reasoning", text: "Let me think.", state: "done" },
      { type: "source-url", sourceId: "s", url: SOURCE.url, title: "Terms" },
      { type: "text", text: "Paying.", state: "done" },
      { type: "tool-look", output: "long" },
      { type: "dynamic-tool", toolName: "pay", output: "ok" },
      { type: "dynamic-tool", toolName: "unknown", state: "output-error" },
      { type: "text", text: "Paid.", state: "done" },
    ]);
  }
  expect(await sdk7.validateUIMessages({ messages: await server.messages() })).toHaveLength(2);
});
