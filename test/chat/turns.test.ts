import { scriptedModel } from "june/testing";
import { expect, test } from "vitest";
import { keepQuiet } from "../support/quiet.js";
import { newSqliteFile, storeAt } from "../support/stores.js";
import { heldAt } from "./held-model.js";
import { API, calling, counted, gate, lines, said, serve, until, untilShown } from "./support.js";

keepQuiet();

const asJson = (value) => JSON.parse(JSON.stringify(value));

test("a page, a reload and a resumed stream have the same messages", async () => {
  const look = counted({}, () => ({ shipped: new Date(0) }));
  const script = [{ text: "Let me look.", ...calling("look") }, "It has shipped.", "Bye."];
  const server = serve(script, { tools: { look } });
  expect((await server.fetch(`${API}/c/stream`)).status).toBe(204);
  const page = await server.open();
  await page.sendMessage({ text: "Where is it?" });
  expect(lines(page.lastMessage)).toEqual([
    "Let me look.",
    "tool-look: output-available",
    "It has shipped.",
  ]);
  expect(page.lastMessage.parts[2].output).toEqual({ shipped: "1970-01-01T00:00:00.000Z" });
  await page.sendMessage({ text: "Thanks." });

  expect(page.status).toBe("ready");
  expect(page.lastMessage.metadata).toEqual({ status: "done" });
  expect(await server.messages()).toEqual(asJson(page.messages));
  const reloaded = await server.open();
  await reloaded.resumeStream();
  expect(asJson(reloaded.messages)).toEqual(asJson(page.messages));
  expect(server.model.calls[2]).toMatchObject({
    prompt: "Where is it?\nThanks.",
    turn: 2,
    toolResults: [{ toolName: "look" }],
  });
  expect(server.model.calls).toHaveLength(3);
});

test("a turn outlasts its page, and another store on the file shows all of it", async () => {
  const file = newSqliteFile();
  const { open, passed } = gate();
  const turns = [];
  const first = serve(heldAt("three", passed, scriptedModel("one two three four")), {
    store: storeAt(file),
    waitUntil: (turn) => turns.push(turn),
  });
  const second = serve([], { store: storeAt(file) });
  const page = await first.open();
  void page.sendMessage({ text: "Count." });
  await untilShown(page, ["one two "]);
  await page.stop();

  await until(async () => lines((await second.messages())[1])).toEqual(["one two "]);
  const reloaded = await second.open();
  expect(reloaded.lastMessage.metadata).toEqual({ status: "running" });
  const resumed = reloaded.resumeStream();
  await until(() => reloaded.status).toBe("streaming");
  open();
  await Promise.all([resumed, ...turns]);
  expect(reloaded.messages.map(lines)).toEqual([["Count."], ["one two three four"]]);
  expect([turns.length, second.model.calls.length]).toEqual([1, 0]);

  await page.resumeStream();
  expect(page.messages.map(lines)).toEqual([["Count."], ["one two three four"]]);
});

test("after the agent is edited, no earlier turn runs again", async () => {
  const credit = counted();
  const before = serve([calling("credit"), "Credited."], {
    tools: { credit },
    instructions: "Be kind.",
  });
  await (await before.open()).sendMessage({ text: "Credit me." });
  const after = serve(["Welcome."], {
    tools: { credit },
    instructions: "Be brief.",
    store: before.store,
  });
  const page = await after.open();
  await page.resumeStream();
  await page.sendMessage({ text: "Thanks." });
  expect(after.model.calls).toMatchObject([{ instructions: "Be brief.", turn: 2 }]);
  expect(credit.runs).toHaveLength(1);
});

test("a failure reaches the page without its secrets, and regenerate repeats no tool", async () => {
  const credit = counted();
  const error = new Error("Incorrect API key: sk-secret");
  const server = serve([calling("credit"), { text: "Half a", error }, "Credited."], {
    tools: { credit },
  });
  const page = await server.open();
  await page.sendMessage({ text: "Credit me." });
  expect(page.error.message).toBe("Something went wrong.");
  expect(server.errors).toEqual([error]);
  expect((await server.messages())[1].metadata).toEqual({ status: "failed" });
  for (const path of ["c", "c/stream"]) {
    expect(await (await server.fetch(`${API}/${path}`)).text()).not.toContain("sk-secret");
  }

  await page.regenerate();
  expect(page.messages.map(lines)).toEqual([
    ["Credit me."],
    ["tool-credit: output-available", "Credited."],
  ]);
  await page.regenerate();
  expect(await server.messages()).toEqual(asJson(page.messages));
  expect([credit.runs.length, server.model.calls.length]).toEqual([1, 3]);
});

test("onError chooses what the page is told, and a tool's error is only for the model", async () => {
  const look = counted({}, () => Promise.reject(new Error("postgres://me:secret@db")));
  const server = serve([calling("look"), new Error("Overloaded")], {
    tools: { look },
    onError: (error, chatId) => `${chatId}: ${error.message}`,
  });
  const page = await server.open();
  await page.sendMessage({ text: "Look." });
  expect(page.error.message).toBe("c: Overloaded");
  expect(page.lastMessage.parts[1].errorText).toBe("The tool failed.");
  expect(server.model.calls[1].toolResults[0].output).toContain("secret");
});

test("a file that fails its turn is left out of later ones", async () => {
  const server = serve(({ options }) =>
    JSON.stringify(options.prompt).includes("image/tiff") ? new Error("No TIFF") : "Hello.",
  );
  const page = await server.open();
  const files = [{ type: "file", mediaType: "image/tiff", url: "data:image/tiff;base64,AAAA" }];
  await page.sendMessage({ text: "See this.", files });
  expect(page.status).toBe("error");
  await page.sendMessage({ text: "Well?" });
  expect(lines(page.lastMessage)).toEqual(["Hello."]);
  expect(server.model.calls[1].prompt).toBe("See this.\nWell?");
});

test("a stop in another store aborts the tool, and the model later hears what had run", async () => {
  const file = newSqliteFile();
  let signal;
  const tools = {
    credit: counted({ toModelOutput: () => ({ type: "text", value: "for the model" }) }),
    hang: counted({}, (_, options) => ((signal = options.abortSignal), new Promise(() => {}))),
  };
  const first = serve([calling("credit"), { text: "One moment.", ...calling("hang") }, "Fine."], {
    tools,
    store: storeAt(file),
  });
  const page = await first.open();
  const sent = page.sendMessage({ text: "Go." });
  await until(async () => signal && lines((await first.messages())[1]).length).toBe(3);
  expect((await serve([], { store: storeAt(file) }).stop()).status).toBe(204);
  await sent;

  expect([page.status, signal.aborted, first.errors]).toEqual(["ready", true, []]);
  expect(page.lastMessage.metadata).toEqual({ status: "stopped" });
  expect(lines(page.lastMessage)).toEqual([
    "tool-credit: output-available",
    "One moment.",
    "tool-hang: output-error",
  ]);
  await page.resumeStream();
  await page.sendMessage({ text: "Never mind." });
  expect(first.model.calls[2].toolResults).toMatchObject([
    { toolName: "credit", output: "for the model" },
    { toolName: "hang", output: expect.stringContaining("may have had an effect") },
  ]);
  expect(await first.messages()).toEqual(asJson(page.messages));
  expect([tools.credit.runs.length, tools.hang.runs.length]).toEqual([1, 1]);
});

test("a stop keeps the text that the page has, and withdraws an approval", async () => {
  const refund = counted({ needsApproval: true });
  const model = heldAt("three", gate().passed, scriptedModel(["one two three", calling("refund")]));
  const server = serve(model, { tools: { refund } });
  const page = await server.open();
  const sent = page.sendMessage({ text: "Count." });
  await untilShown(page, ["one two "]);
  await server.stop();
  await sent;
  expect(await server.messages()).toEqual(asJson(page.messages));

  await page.sendMessage({ text: "Refund it." });
  await server.stop();
  expect(model.calls[1].options.prompt[1].content).toMatchObject([{ text: "one two " }]);
  expect(await server.store.list()).toMatchObject([{ status: "aborted", waiting: [] }]);
  expect(lines((await server.messages())[3])).toEqual(["tool-refund: output-denied"]);
});

test("a stop changes nothing in a chat that is new or idle", async () => {
  const server = serve("Hello.");
  await server.stop();
  expect(await server.store.list()).toEqual([]);
  await (await server.open()).sendMessage({ text: "Hi." });
  const before = await server.store.list();
  await server.stop();
  expect(await server.store.list()).toEqual(before);
});

test("of messages that come at once, each is taken or refused, and one that comes twice is one turn", async () => {
  const { open, passed } = gate();
  const server = serve(async ({ index }) => (await passed, `Reply ${index}`));
  const texts = ["a", "b", "c"];
  const responses = await Promise.all(texts.map((it) => server.post({ messages: [said(it)] })));
  expect(responses.map(({ status }) => status).toSorted()).toEqual([200, 409, 409]);
  const taken = responses.findIndex(({ ok }) => ok);
  const again = await server.post({ messages: [said(texts[taken])] });
  open();
  for (const response of [responses[taken], again]) {
    expect(await response.text()).toContain("Reply 0");
  }
  expect((await server.messages()).map(lines)).toEqual([[texts[taken]], ["Reply 0"]]);
});

test("a message that was refused is sent again by regenerate", async () => {
  const { open, passed } = gate();
  const server = serve(async ({ index }) => (await passed, `Reply ${index}`));
  const page = await server.open();
  const other = await server.post({ messages: [said("first")] });
  await page.sendMessage({ text: "second" });
  expect(page.error.message).toContain("busy");
  open();
  await other.text();
  await page.regenerate();
  expect((await server.messages()).flatMap(lines)).toEqual([
    "first",
    "Reply 0",
    "second",
    "Reply 1",
  ]);
});

test("an earlier message can be neither edited nor answered anew", async () => {
  const server = serve("Hello.");
  const page = await server.open();
  for (const text of ["one", "two"]) await page.sendMessage({ text });
  const before = await server.messages();
  await page.sendMessage({ text: "three", messageId: before[2].id });
  expect(page.error.message).toContain("cannot be changed");
  await page.regenerate({ messageId: before[1].id });
  expect(page.error.message).toContain("cannot be changed");
  expect(await server.messages()).toEqual(before);
});

test("a tool with no execute leaves the chat usable", async () => {
  const server = serve([calling("ask"), "Hello."], {
    tools: { ask: counted({ execute: undefined }) },
  });
  const page = await server.open();
  for (const text of ["one", "two"]) await page.sendMessage({ text });
  expect(page.messages.flatMap(lines)).toEqual(["one", "tool-ask: output-error", "two", "Hello."]);
});

test("a budget is for the whole chat", async () => {
  const runOptions = () => ({ budget: { tokens: 2000 } });
  const server = serve(
    { text: "Hello.", usage: { inputTokens: 999, outputTokens: 1 } },
    { runOptions },
  );
  const page = await server.open();
  for (const text of ["one", "two", "three"]) await page.sendMessage({ text });
  expect(server.errors).toMatchObject([{ name: "BudgetExceededError" }]);
  expect(server.model.calls).toHaveLength(2);
});

test("what is stored grows with the chat's text, and no faster", async () => {
  const server = serve(({ index }) => (index % 2 ? "word ".repeat(100) : calling("look")), {
    tools: { look: counted() },
  });
  const sizes = [];
  for (let turn = 1; turn <= 12; turn++) {
    await (await server.post({ message: said("text ".repeat(100), `m${turn}`) })).text();
    const stored = [await server.store.snapshot("chat:c"), await server.store.history("chat:c")];
    sizes.push(JSON.stringify(stored).length);
  }
  expect(sizes[11] - sizes[10]).toBeLessThan((sizes[2] - sizes[1]) * 1.1);
  expect(await server.store.history("chat:c", "live:")).toEqual([]);
});
