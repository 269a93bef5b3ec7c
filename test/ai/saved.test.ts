import { generate } from "june/ai";
import { memoryStore, workflow } from "june/core";
import { scriptedModel } from "june/testing";
import { readFileSync } from "node:fs";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { aliases, savedCalls } from "./fixtures/calls.js";

const snapshots = JSON.parse(
  readFileSync(new URL("fixtures/snapshots.json", import.meta.url), "utf8"),
);

let done;
const did = (what) => void done.push(what);
const workOf = (name) => generate({ prompt: "Go", ...savedCalls(did)[name] });

async function resume(name, onApproval) {
  const snapshot = snapshots[name];
  return (await workflow((ctx) => ctx.step("ask", workOf(name)), { snapshot, onApproval })).value;
}

beforeEach(() => {
  done = [];
  vi.stubGlobal("AI_SDK_DEFAULT_PROVIDER", aliases(scriptedModel(() => (did("alias"), "Done."))));
});
afterEach(() => void vi.unstubAllGlobals());

describe("a model call that June 0.1 saved", () => {
  test.each(["pause", "streamedPause"])("goes on from its %s, with an edit", async (name) => {
    const { text } = await resume(name, ({ input }) => ({
      approved: true,
      input: { ...input, note: "new" },
    }));
    expect([text, done]).toEqual(["Done.", ["pay 400 new", "turn 2"]]);
  });

  test("goes on from its checkpoint", async () => {
    const { toolCalls } = await resume("checkpoint");
    expect(toolCalls.map(({ output }) => output)).toEqual([100, 200]);
    expect(done).toEqual(["pay 200 old", "turn 2"]);
  });

  test("asks again about calls that shared an id, and repeats none that ran", async () => {
    await resume("sharedIds", ({ input }) => ({ approved: input.amount === 300 }));
    expect(done).toEqual(["pay 300 old", "turn 2"]);
  });

  test("is reused once it has finished", async () => {
    expect([(await resume("finished")).text, done]).toEqual(["Done.", []]);
  });

  describe.each(["alias", "deferred", "described"])(
    "under a key that saw too little: %s",
    (name) => {
      test("has that as its former key", async () => {
        const { cacheKey, formerCacheKey } = await workOf(name).key("ask");
        expect(formerCacheKey).toBe(snapshots[name].steps.ask.cacheKey);
        expect(cacheKey).not.toBe(formerCacheKey);
      });

      test("is reused", async () => {
        expect([(await resume(name)).text, done]).toEqual(["Done.", []]);
      });

      test("takes a correction", async () => {
        const store = memoryStore();
        await (await store.open("r", { snapshot: snapshots[name] })).release("done");
        await store.correct("r", "ask", "Mended.", (saved) => saved);
        const ask = () => workflow((ctx) => ctx.step("ask", workOf(name)), { store, runId: "r" });
        const texts = [(await ask()).value.text, (await ask()).value.text];
        expect([texts, done]).toEqual([["Mended.", "Mended."], []]);
      });
    },
  );

  test("is asked again if its alias moves after it was reused", async () => {
    const ask = (snapshot) => workflow((ctx) => ctx.step("ask", workOf("alias")), { snapshot });
    const { snapshot } = await ask(snapshots.alias);
    const other = { ...scriptedModel("Other."), modelId: "other" };
    vi.stubGlobal("AI_SDK_DEFAULT_PROVIDER", aliases(other));
    expect((await ask(snapshot)).value.text).toBe("Other.");
  });
});

test("a failure that a later June kept is not taken for 0.1's when a sample is added", async () => {
  const model = scriptedModel(() => {
    if (model.calls.length === 1) throw new Error("refused");
    return "fine";
  });
  const ask = (more) => (ctx) =>
    ctx.step("a", generate({ model, prompt: "Go", maxRetries: 0, ...more })).then(
      ({ text }) => text,
      () => "failed",
    );
  const { snapshot, value } = await workflow(ask({}));
  expect(value).toBe("failed");
  expect((await workflow(ask({ sample: 2 }), { snapshot, keepFailures: true })).value).toBe("fine");
});
