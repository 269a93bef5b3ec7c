// What a long conversation stores grows with its text, and reads back whole.
import * as fc from "fast-check";
import { generate } from "june/ai";
import { createStore, workflow } from "june/core";
import { scriptedModel } from "june/testing";
import { expect, test } from "vitest";
import { canonical } from "../../src/adapters/ai/canonical.js";
import { digestOfPrompt } from "../../src/adapters/ai/prompt-digest.js";
import { digest } from "../../src/core/data/key.js";
import { readPrompt } from "../../src/core/history/prompts.js";
import { History } from "../../src/core/history/reader.js";
import { memoryBackend } from "../../src/core/store/memory.js";
import { seeded } from "../support/properties.js";
import { range } from "../support/steps.js";

const textOf = (name, length) => `${name} 😀"`.repeat(length).slice(0, length);
const pause = (value, id = "agent") => ({
  table: "pauses",
  id,
  text: JSON.stringify({ cacheKey: "k", state: { value }, waits: [] }),
});

function countingStore() {
  const backend = memoryBackend();
  const counted = { length: 0 };
  const count = (changes = []) =>
    changes.forEach(({ text = "" }) => (counted.length += text.length));
  const store = createStore({
    ...backend,
    write: (runId, epoch, changes) => (count(changes), backend.write(runId, epoch, changes)),
    transact: (runId, selection, decide) =>
      backend.transact(runId, selection, (found) => {
        const update = decide(found);
        return (count(update?.changes), update);
      }),
  });
  const rowsOf = async (table) => (await backend.read("r", { tables: [table] })).rows;
  return { store, counted, rowsOf };
}

test("a pause that grows in two places is written about once, and goes whole with its step", async () => {
  const { store, counted, rowsOf } = countingStore();
  const state = { replies: [], calls: [] };
  for (const turn of range(100)) {
    const lease = await store.open("r");
    state.replies.push(textOf(turn, 300));
    state.calls.push(textOf(`result ${turn}`, 10_000));
    await lease.write([pause(state)]);
    await lease.release("waiting");
  }
  expect(counted.length).toBeLessThan(4 * pause(state).text.length);
  expect(await store.rows("r", "pauses", ["agent"])).toEqual([pause(state)]);
  await store.drop("r", "agent");
  expect(await rowsOf("pauses")).toEqual([]);
});

test.each([[[]], [["wait"]]])(
  "a correction leaves only the waits of a large pause that failed: %j",
  async (waits) => {
    const { store, rowsOf } = countingStore();
    const [state, failure] = [{ value: textOf("turn", 50_000) }, { name: "Error", message: "No" }];
    const text = JSON.stringify({ cacheKey: "k", state, waits, lasting: true, failure });
    const lease = await store.open("r");
    await lease.write([{ table: "pauses", id: "agent", text }]);
    await lease.release("failed");
    await store.correct("r", "agent", "Mended.", () => "Mended.");
    const left = (await rowsOf("pauses")).map((row) => JSON.parse(row.text));
    expect(left).toEqual(waits.length > 0 ? [{ cacheKey: "k", state: {}, waits }] : []);
  },
);

test("whatever is done to pauses, they read back as written, and leave no piece behind", () => {
  const parts = fc.array(fc.tuple(fc.nat(3), fc.constantFrom(5, 3000, 9000, 30_000)), {
    maxLength: 6,
  });
  const write = fc.array(fc.tuple(fc.constantFrom("a", "b 1 c"), fc.option(parts)), {
    maxLength: 3,
  });
  return fc.assert(
    fc.asyncProperty(fc.array(fc.option(write, { freq: 4 })), async (writes) => {
      const { store, rowsOf } = countingStore();
      const expected = new Map();
      let lease = await store.open("r");
      for (const given of writes) {
        if (given === null) lease = await store.open("r", { takeover: true });
        const changes = (given ?? []).map(([id, texts]) =>
          texts
            ? pause(
                texts.map((it) => textOf(...it)),
                id,
              )
            : { table: "pauses", id },
        );
        await lease.write(changes);
        for (const { id, text } of changes) expected.set(id, text && JSON.parse(text));
        expect((await store.snapshot("r")).pauses ?? {}).toEqual(Object.fromEntries(expected));
      }
      await lease.write([...expected.keys()].map((id) => ({ table: "pauses", id })));
      expect(await rowsOf("pauses")).toEqual([]);
    }),
    seeded(40),
  );
});

test("two conversations' prompts are stored about once, across starts, and read back whole", async () => {
  const { store, rowsOf } = countingStore();
  const model = scriptedModel("Yes.");
  const promptOf = (name, turn) =>
    range(turn + 1).map((at) => ({ role: "user", content: textOf(name + at, 1000) }));
  const asked = range(30).flatMap((turn) =>
    ["a", "b"].map((name) => [name + turn, promptOf(name, turn)]),
  );
  for (const count of [7, 8, 30, 60]) {
    await workflow(
      async (ctx) => {
        for (const [id, prompt] of asked.slice(0, count)) {
          await ctx.step(id, generate({ model, prompt }));
        }
      },
      { store, runId: "r" },
    );
  }
  const stored = (await rowsOf("history")).filter(({ id }) => id.startsWith("asked:"));
  expect(stored.map(({ text }) => text).join("").length).toBeLessThan(2 * 60 * 1000);
  const history = new History();
  history.add(await store.history("r", history.after));
  for (const [id, prompt] of asked) {
    const [{ chunk, number }] = history.attempts.get(id);
    expect(await readPrompt(store, "r", chunk, number)).toEqual({
      model: "scripted/scripted",
      prompt,
    });
  }
});

test("a prompt's digest is that of its text, however its messages were changed in place", () => {
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(undefined, Number.NaN),
    fc.uint8Array({ maxLength: 2 }),
  );
  const edits = fc.array(
    fc.tuple(
      fc.constantFrom("push", "push", "pop", "set", "delete"),
      fc.nat(),
      fc.constantFrom("a", "b"),
      value,
    ),
  );
  fc.assert(
    fc.property(edits, (all) => {
      const messages = [{ a: "first" }];
      for (const [how, at, name, it] of all) {
        const message = messages[at % messages.length];
        if (how === "push") messages.push({ [name]: it });
        else if (how === "set") message[name] = it;
        else if (how === "delete") delete message[name];
        else if (messages.length > 1) messages.pop();
        expect(digestOfPrompt([...messages])).toBe(digest(canonical(messages, true)));
      }
    }),
    seeded(300),
  );
});
