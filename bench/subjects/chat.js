// One chat, turn by turn, posted whole each time as the AI SDK's transport does.
import { jsonSchema, tool } from "ai";
import { chatHandler } from "june/chat";
import { sqliteStore } from "june/store/sqlite";
import { scriptedModel } from "june/testing";
import { totalOf } from "../job.js";

const API = "http://127.0.0.1/api/chat";
const ANSWER = "word ".repeat(160);
/** How many turns up to each size are measured. */
const SAMPLE = 10;

const look = tool({
  inputSchema: jsonSchema({ type: "object" }),
  execute: () => ANSWER.slice(0, 200),
});

/** Every fifth turn calls a tool first. The model is new for each, since it keeps its prompts. */
function agentFor(turn) {
  const script = turn % 5 === 0 ? [{ toolCalls: [{ toolName: "look" }] }, ANSWER] : ANSWER;
  return { model: scriptedModel(script), tools: { look } };
}

export async function talk(job) {
  const store = sqliteStore(job.file);
  const messages = [];
  const samples = [];
  job.figures = {};
  let turn = 0;
  const handler = chatHandler({ store, authorize: () => true, agent: () => agentFor(turn) });
  while (++turn <= job.steps) {
    const text = await job.work(turn);
    messages.push({ id: `m${turn}`, role: "user", parts: [{ type: "text", text }] });
    const body = JSON.stringify({ id: "c", messages });
    const headers = { "content-type": "application/json" };
    const before = process.cpuUsage();
    const stream = await (
      await handler(new Request(API, { method: "POST", headers, body }))
    ).text();
    const { user, system } = process.cpuUsage(before);
    if (!stream.includes('"status":"done"')) throw new Error(`Turn ${turn} gave ${stream}`);
    samples.push((user + system) / 1000);
    messages.push({
      id: `reply-${turn}`,
      role: "assistant",
      parts: [{ type: "text", text: ANSWER }],
    });
    if (turn !== 100 && turn !== job.steps) continue;
    const rows = [await store.snapshot("chat:c"), await store.history("chat:c")];
    const kbPerTurn = JSON.stringify(rows).length / turn / 1000;
    const cpuMs = samples.slice(-SAMPLE).reduce((sum, it) => sum + it) / SAMPLE;
    job.figures[`at${turn}`] = { cpuMs, kbPerTurn };
  }
  const stored = await (await handler(new Request(`${API}/c`))).json();
  return totalOf(stored.filter(({ role }) => role === "user").map(({ parts }) => parts[0].text));
}
