import { readFileSync } from "node:fs";
import Database from "libsql";
import { expect, test } from "vitest";
import { newSqliteFile, storeAt } from "../support/stores.js";
import { API, counted, decide, lines, said, serve } from "./support.js";

const DUMP = readFileSync(new URL("../fixtures/chat-1/sqlite.sql", import.meta.url), "utf8");

function serveDump(dump) {
  const file = newSqliteFile();
  const db = new Database(file);
  db.exec(dump);
  db.close();
  const tools = { look: counted(), refund: counted({ needsApproval: true }) };
  return { ...tools, ...serve("Done.", { tools, store: storeAt(file) }) };
}

test("a chat of format 1 opens whole, and takes the approval that it waits for", async () => {
  const server = serveDump(DUMP);
  const page = await server.open({ id: "waiting" });
  await decide(page, { approved: true });
  expect(page.messages.map(lines)).toEqual([
    ["Where is it?"],
    ["Looking.", "tool-look: output-available", "fetch: done", "It has shipped."],
    ["Refund it."],
    ["tool-refund: output-denied"],
    ["Yes, refund it."],
    ["I will ask.", "tool-refund: output-available", "Done."],
  ]);
  expect(server.model.calls).toMatchObject([
    { toolResults: [{ output: "shipped" }, { type: "execution-denied" }, { output: "ok" }] },
  ]);
  expect([server.look.runs, server.refund.runs]).toEqual([[], [{ order: "7" }]]);
});

test("an interrupted turn of format 1 shows its log, and goes on", async () => {
  const server = serveDump(DUMP);
  const page = await server.open({ id: "interrupted" });
  const looked = ["tool-look: output-available", "fetch: done"];
  expect(lines(page.lastMessage)).toEqual([...looked, "It is "]);
  await page.resumeStream();
  expect([lines(page.lastMessage), server.look.runs]).toEqual([[...looked, "Done."], []]);
});

test("a chat of a later format is refused, and left as it is", async () => {
  const server = serveDump(DUMP.replaceAll('"chat:1"', '"chat:2"'));
  const stored = () => Promise.all([server.store.list(), server.store.snapshot("chat:waiting")]);
  const before = await stored();
  expect((await server.fetch(`${API}/waiting`)).status).toBe(500);
  expect((await server.post({ id: "waiting", message: said("Hi.") })).status).toBe(500);
  expect(server.errors.map(String)).toEqual(Array(2).fill(expect.stringContaining("Upgrade June")));
  expect(await stored()).toEqual(before);
});
