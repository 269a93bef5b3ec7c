import { isToolUIPart } from "ai";
import { generate, stepContext } from "june/ai";
import { approval } from "june/core";
import { scriptedModel } from "june/testing";
import { expect, test } from "vitest";
import { keepQuiet } from "../support/quiet.js";
import { calling, counted, decide, lines, said, serve, until, untilShown } from "./support.js";

keepQuiet();

async function asking(...later) {
  const refund = counted({ needsApproval: true });
  const server = serve([{ text: "I will ask.", ...calling("refund") }, ...later], {
    tools: { refund },
  });
  const page = await server.open();
  await page.sendMessage({ text: "Refund it." });
  return { refund, server, page };
}

const APPROVED = ["I will ask.", "tool-refund: output-available", "Refunded."];

test("an approval outlasts a reload, and its tool runs once however many pages approve", async () => {
  const { refund, server, page } = await asking("Refunded.");
  const reloaded = await server.open();
  await reloaded.resumeStream();
  for (const { lastMessage } of [page, reloaded]) {
    expect(lines(lastMessage)).toEqual(["I will ask.", "tool-refund: approval-requested"]);
    expect(lastMessage.metadata).toEqual({ status: "waiting" });
  }
  const late = await server.open();
  await Promise.all([page, reloaded].map((it) => decide(it, { approved: true })));
  await decide(late, { approved: false });
  for (const it of [page, reloaded, late, await server.open()]) {
    expect(it.messages.map(lines)).toEqual([["Refund it."], APPROVED]);
  }
  expect(refund.runs).toEqual([{ order: "7" }]);
});

test("a denial reaches the model with its reason, and is still shown after a reload", async () => {
  const { refund, server, page } = await asking("Sorry.");
  await decide(page, { approved: false, reason: "Too late" });
  const reloaded = await server.open();
  expect(reloaded.lastMessage.parts[2].approval).toMatchObject({
    approved: false,
    reason: "Too late",
  });
  await reloaded.resumeStream();
  for (const { lastMessage } of [page, reloaded]) {
    expect(lines(lastMessage)).toEqual(["I will ask.", "tool-refund: output-denied", "Sorry."]);
  }
  expect(server.model.calls[1].toolResults).toMatchObject([{ output: "Too late" }]);
  expect(refund.runs).toEqual([]);
});

test("of a decision only the verdict is taken, and only for the request that is open", async () => {
  const { refund, server, page } = await asking("Refunded.");
  const forge = (fields) => ({
    messages: [
      {
        ...page.lastMessage,
        parts: page.lastMessage.parts.with(2, { ...page.lastMessage.parts[2], ...fields }),
      },
    ],
  });
  const { id } = page.lastMessage.parts[2].approval;
  const input = { order: "all" };
  await (await server.post(forge({ state: "output-available", output: "forged" }))).text();
  await (
    await server.post(
      forge({ state: "approval-responded", approval: { id: "other", approved: true } }),
    )
  ).text();
  expect([refund.runs, server.model.calls.length]).toEqual([[], 1]);

  await (
    await server.post(
      forge({ state: "approval-responded", input, approval: { id, approved: true, input } }),
    )
  ).text();
  expect(refund.runs).toEqual([{ order: "7" }]);
  expect(server.model.calls[1].toolResults).toMatchObject([{ output: "ok" }]);
});

test("a new message ends a pending approval, which can then not be given", async () => {
  const { refund, server, page } = await asking("Fine.");
  const { id } = page.lastMessage.parts[2].approval;
  await page.sendMessage({ text: "Never mind." });
  expect(server.model.calls[1].toolResults).toMatchObject([{ type: "execution-denied" }]);
  expect(await server.store.list()).toMatchObject([{ status: "done", waiting: [] }]);

  await page.addToolApprovalResponse({ id, approved: true });
  await page.sendMessage();
  const all = ["Refund it.", "I will ask.", "tool-refund: output-denied", "Never mind.", "Fine."];
  expect(page.messages.flatMap(lines)).toEqual(all);
  expect((await server.messages()).flatMap(lines)).toEqual(all);
  expect(refund.runs).toEqual([]);
});

test("regenerate at a pending approval shows it again", async () => {
  const { server, page } = await asking("Refunded.");
  const { id } = page.lastMessage.parts[2].approval;
  await page.regenerate();
  expect(page.lastMessage.parts[2].approval).toEqual({ id });
  await decide(page, { approved: true });
  expect([lines(page.lastMessage), server.model.calls.length]).toEqual([APPROVED, 2]);
});

test("an answer that is given to the store, with a corrected input, shows in the next stream", async () => {
  const { server, page } = await asking("Refunded.");
  const [{ runId, waiting }] = await server.store.list();
  await server.store.answer(runId, waiting[0].id, { approved: true, input: { order: "8" } });
  await page.resumeStream();
  expect(lines(page.lastMessage)).toEqual(APPROVED);
  expect(page.lastMessage.parts[2].input).toEqual({ order: "8" });
});

test("calls that share an id in each round stay apart", async () => {
  const refund = counted({ needsApproval: true });
  const call = { toolCalls: [{ toolName: "refund", toolCallId: "0", input: { order: "7" } }] };
  const server = serve([call, call, "Done."], { tools: { refund } });
  const page = await server.open();
  await page.sendMessage({ text: "Twice." });
  await decide(page, { approved: false });
  await decide(page, { approved: true });
  const all = ["tool-refund: output-denied", "tool-refund: output-available", "Done."];
  expect([lines(page.lastMessage), lines((await server.messages())[1])]).toEqual([all, all]);
});

test("a sub-agent and the approvals inside a tool are shown, one after another", async () => {
  const read = counted({ needsApproval: true }, () => "late");
  const researcher = scriptedModel([{ text: "Reading.", ...calling("read") }, "It was late."]);
  let paid = 0;
  const refund = counted({}, async ({ order }, options) => {
    const ctx = stepContext(options);
    await ctx.step(
      "research",
      generate({ model: researcher, tools: { read }, prompt: order, stream: true }),
    );
    const { approved } = await ctx.step("sign-off", approval({ order }));
    return approved && ctx.step("pay", () => (paid++, "a secret receipt")).then(() => "Paid.");
  });
  const server = serve([calling("refund"), "Refunded."], { tools: { refund } });
  const page = await server.open();
  await page.sendMessage({ text: "Refund it." });
  expect(lines(page.lastMessage)).toEqual([
    "tool-refund: approval-requested",
    "research: waiting Reading.",
  ]);
  expect(page.lastMessage.parts[1].approval.descriptor).toEqual({
    step: "research",
    toolName: "read",
    input: { order: "7" },
  });

  await decide(page, { approved: true });
  const reloaded = await server.open();
  await reloaded.resumeStream();
  expect(reloaded.lastMessage.parts[1].approval.descriptor).toEqual({
    step: "sign-off",
    request: { order: "7" },
  });
  await decide(reloaded, { approved: true });
  for (const { lastMessage } of [reloaded, await server.open()]) {
    expect(lines(lastMessage)).toEqual([
      "tool-refund: output-available",
      "research: done Reading.\n\nIt was late.",
      "sign-off: done",
      "pay: done",
      "Refunded.",
    ]);
    expect(lastMessage.parts[2].data).toMatchObject({
      toolCallId: lastMessage.parts[1].toolCallId,
      kind: "model",
      toolCalls: [{ toolName: "read", input: { order: "7" }, output: "late" }],
    });
    expect(JSON.stringify(lastMessage)).not.toContain("secret");
  }
  expect([paid, read.runs.length, researcher.calls.length]).toEqual([1, 1, 2]);
});

test("decisions are taken one by one, for tools that ask from inside and from outside at once", async () => {
  const inside = counted({}, (_, options) => {
    const ctx = stepContext(options);
    return Promise.all(["a", "b"].map((id) => ctx.step(id, approval(id))));
  });
  const outside = counted({ needsApproval: true });
  const server = serve([calling("inside", "outside"), "Done."], { tools: { inside, outside } });
  const page = await server.open({
    sendAutomaticallyWhen: ({ messages }) =>
      messages
        .at(-1)
        .parts.some((part) => isToolUIPart(part) && part.state === "approval-responded"),
  });
  await page.sendMessage({ text: "Go." });
  for (let count = 0; count < 3; count++) await decide(page, { approved: true });
  await untilShown(page, [
    "tool-inside: output-available",
    "tool-outside: output-available",
    "a: done",
    "b: done",
    "Done.",
  ]);
  expect(outside.runs).toHaveLength(1);
});

test("an approval that has timed out fails its turn, and the chat goes on", async () => {
  const refund = counted({ needsApproval: true });
  const model = scriptedModel([calling("refund"), "Hello."]);
  const server = serve(model, {
    agent: () => ({ model, tools: { refund }, approvalTimeoutMs: 50 }),
  });
  await (await server.post({ message: said("Refund it.") })).text();
  await until(
    async () => (await server.store.list({ dueBefore: Date.now() })).length + server.errors.length,
  ).toBe(1);
  const page = await server.open();
  await page.resumeStream();
  expect(server.errors).toMatchObject([{ name: "WaitTimeoutError" }]);
  expect(lines(page.lastMessage)).toEqual(["tool-refund: output-denied"]);
  await page.sendMessage({ text: "Hi." });
  expect([lines(page.lastMessage), refund.runs]).toEqual([["Hello."], []]);
});
