// The workloads of bench/growth.js. `job.steps` is the size of each.
import assert from "node:assert/strict";
import { jsonSchema, tool } from "ai";
import { run } from "june";
import { generate } from "june/ai";
import { createStore, receive, workflow } from "june/core";
import { sqliteStore } from "june/store/sqlite";
import { scriptedModel } from "june/testing";
import { createElement, useEffect, useState } from "react";

const textOf = (name, length) => `${name} `.repeat(length).slice(0, length);

/** The chat of docs/waits.md, with messages of 600 bytes each way. */
async function talk(job, from, to) {
  const store = sqliteStore(job.file);
  job.close = () => store.close();
  const model = scriptedModel(() => textOf("reply", 600));
  const options = { store, runId: "chat" };
  async function conversation(ctx) {
    let history = [];
    for (let turn = 1; ; turn++) {
      history = [...history, { role: "user", content: await ctx.step(`user-${turn}`, receive()) }];
      const reply = await ctx.step(`reply-${turn}`, generate({ model, prompt: history }), {
        final: true,
      });
      history = [...history, ...reply.messages];
    }
  }
  if (from === 1) await workflow(conversation, options);
  for (let turn = from; turn <= to; turn++) {
    await store.answer("chat", `user-${turn}`, textOf(turn, 600));
  }
  assert.equal((await workflow(conversation, options)).waiting[0].id, `user-${to + 1}`);
}

export const chat = (job) => talk(job, 1, job.steps);
export const oneMoreTurn = (job) => talk(job, job.steps + 1, job.steps + 1);

export async function checkpointed(job) {
  const backend = countingBackend(job);
  const model = scriptedModel(({ turn }) =>
    turn < job.steps ? { toolCalls: [{ toolName: "read", input: {} }] } : "Done.",
  );
  let calls = 0;
  const read = tool({
    inputSchema: jsonSchema({ type: "object" }),
    execute: () => textOf(++calls, 10_000),
  });
  const agent = generate({
    model,
    prompt: "Go.",
    tools: { read },
    checkpoint: true,
    stopWhen: () => false,
  });
  await workflow((ctx) => ctx.step("agent", agent), { store: createStore(backend), runId: "loop" });
  assert.equal(calls, job.steps);
}

/** Keeps one run's own row, and only counts the others. */
function countingBackend(job) {
  job.figures = { writtenBytes: 0 };
  let own;
  const count = (changes) => {
    for (const { text = "" } of changes) job.figures.writtenBytes += text.length;
    return true;
  };
  return {
    name: "a counter",
    read: async () => own && { run: own, rows: [] },
    async transact(_runId, _selection, decide) {
      const update = decide(own && { run: own, rows: [] });
      if (update) own = count(update.changes) && update.run;
    },
    write: async (_runId, _epoch, changes) => count(changes),
    lock: async () => async () => {},
    watch: () => () => {},
  };
}

const refused = (started) => assert.rejects(started, /limit|levels deep|times in a row/);
const refusedResult = (value) => refused(workflow((ctx) => ctx.step("large", () => value)));

export const longString = ({ steps }) => refusedResult("x".repeat(steps * 1e6));
export const manyBytes = ({ steps }) => refusedResult(new Uint8Array(steps * 1e6));

export function sharedRows({ steps }) {
  const shared = Array.from({ length: 10_000 }, (_, at) => ({ text: textOf(at, 100) }));
  return refusedResult(Array.from({ length: steps }, (_, id) => ({ id, shared })));
}

export function deepSnapshot({ steps }) {
  let value = [];
  for (let depth = 0; depth < steps; depth++) value = [value];
  return refused(
    workflow(() => 1, { snapshot: { version: 1, steps: { a: { cacheKey: "", value } } } }),
  );
}

function Endless() {
  const [count, setCount] = useState(0);
  useEffect(() => setCount(count + 1));
}

export const endlessEffect = () => refused(run(createElement(Endless)));
