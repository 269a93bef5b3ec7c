// The workflows that the command serves in the tests of both engines.
import { setTimeout as delay } from "node:timers/promises";
import { jsonSchema, tool } from "ai";
import { approval, child, defineWorkflow, generate, receive, Result, sleep, useStep } from "june";
import { scriptedModel } from "june/testing";
import { gated, isOpen, note } from "./notes.js";

export default function Square({ tag, n }) {
  const square = useStep("square", () => delay(100).then(() => note(tag, n * n)));
  return <Result value={square} />;
}

export const Part = defineWorkflow("part", Square);

export const Gated = defineWorkflow("gated", async (ctx, { tag }) => [
  await ctx.step("first", () => note(tag, "first")),
  await ctx.step("gate", gated(tag)),
  await ctx.step("last", () => note(tag, "last")),
]);

export const Patient = defineWorkflow("patient", async (ctx, { tag, ms }) => {
  await ctx.step("first", () => note(tag, "first"));
  const [decision] = await Promise.all([
    ctx.step("consent", approval(tag)),
    ctx.step("nap", sleep(ms)).then(() => ctx.step("woke", () => note(tag, Date.now()))),
  ]);
  return decision;
});

export const Fragile = defineWorkflow("fragile", async (ctx, { tag }) => {
  await ctx.step("first", () => note(tag, "first"));
  return ctx.step("second", () => {
    note(tag, "second");
    if (!isOpen(tag)) throw new RangeError("out of ink");
    return "mended";
  });
});

export const Inbox = defineWorkflow("inbox", async (ctx, { count }) => {
  const messages = [];
  for (let at = 0; at < count; at++) messages.push(await ctx.step(`message-${at}`, receive()));
  return messages;
});

export const Echo = defineWorkflow("echo", async (ctx, { text }) => ({
  text: await ctx.step("copy", () => text),
  at: new Date(0),
}));

export const Unstorable = defineWorkflow("unstorable", async () => ({ callback() {} }));

export const Payout = defineWorkflow("payout", async (ctx, { tag }) => {
  const model = scriptedModel(({ turn }) =>
    turn === 0 ? { toolCalls: [{ toolName: "pay", input: {} }] } : "paid",
  );
  const pay = tool({
    inputSchema: jsonSchema({ type: "object" }),
    needsApproval: true,
    execute: () => note(tag, "pay"),
  });
  const [{ text }] = await Promise.all([
    ctx.step("agent", generate({ model, prompt: "Pay the invoice.", tools: { pay } })),
    ctx.step("gate", gated(tag)).then(() => ctx.step("last", () => note(tag, "last"))),
  ]);
  return text;
});

/** An agent that has one tool's result in its checkpoint while it waits in the next. */
export const Careful = defineWorkflow("careful", async (ctx, { tag }) => {
  const call = (toolName) => ({ toolCalls: [{ toolName, input: {} }] });
  const model = scriptedModel(({ turn }) => [call("refund"), call("wait"), "refunded"][turn]);
  const inputSchema = jsonSchema({ type: "object" });
  const tools = {
    refund: tool({ inputSchema, execute: () => note(tag, "refund") }),
    wait: tool({ inputSchema, execute: (_, { abortSignal }) => gated(tag)(abortSignal) }),
  };
  return (await ctx.step("agent", generate({ model, prompt: "Go.", tools, checkpoint: true })))
    .text;
});

/** Catches a failure and parks, so that its wake meets that failure again. */
export const Saga = defineWorkflow("saga", async (ctx, { tag }) => {
  const ship = () => Promise.reject(new Error(note(tag, "ship")));
  return ctx.step("ship", ship).catch(() => ctx.step("consent", approval(tag)));
});

export const Order = defineWorkflow("order", async (ctx, { tag, final }) =>
  ctx.step("saga", child(Saga, { tag }), { final }),
);

/** Runs a child for each `[name, props]`, all at once. */
export const Parent = defineWorkflow(
  "parent",
  async (ctx, { children, attempts = 1, after = 0 }) => {
    const workflows = { Part, Gated, Patient, Fragile, Inbox, Echo, Parent };
    if (after > 0) await ctx.step("pause", sleep(after));
    const all = (ctx) =>
      Promise.all(
        children.map(([name, props], at) => ctx.step(`child-${at}`, child(workflows[name], props))),
      );
    return ctx.retry("again", all, { attempts, delayMs: 0 });
  },
);
