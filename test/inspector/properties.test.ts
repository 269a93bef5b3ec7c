import * as fc from "fast-check";
import { generate } from "june/ai";
import { approval, createStore, workflow } from "june/core";
import { scriptedModel } from "june/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { memoryBackend } from "../../src/core/store/memory.js";
import { savedBy } from "../../src/hosts/inspector/page/amounts.js";
import { countChips } from "../../src/hosts/inspector/page/filter.js";
import { currentSteps } from "../../src/hosts/inspector/page/model.js";
import { seeded } from "../support/properties.js";
import { following } from "./support.js";

const IDS = ["a", "b", "c", "d"];
const prices = { scripted: { inputPerMillion: 3000, outputPerMillion: 17_000 } };

const start = fc.record({
  prompts: fc.tuple(...IDS.map(() => fc.constantFrom("one", "one", "one", "two", "bad"))),
  /** How long each reply takes, which decides what history has saved by the kill. */
  ms: fc.constantFrom(1, 120, 300),
  killAfterWrites: fc.option(fc.nat(12), { nil: Infinity, freq: 2 }),
  history: fc.constantFrom(undefined, undefined, false as const),
  hasPrices: fc.boolean(),
});
const move = fc.oneof({ weight: 4, arbitrary: start }, fc.constantFrom("fork", "answer", "drop"));

/** A store whose process dies after some writes: it saves nothing more, and its locks go. */
function mortal(backend, writes) {
  const life = { writes: 0, isDead: false };
  const write = async (...args) => {
    life.isDead ||= life.writes >= writes;
    if (life.isDead) throw new Error("killed");
    life.writes++;
    return backend.write(...args);
  };
  const transact = async (runId, selection, decide) => {
    if (life.isDead) throw new Error("killed");
    return backend.transact(runId, selection, decide);
  };
  return { life, store: createStore({ ...backend, write, transact }) };
}

async function play(backend, runId, { prompts, ms, killAfterWrites, history, hasPrices }) {
  const model = scriptedModel(({ prompt }) => {
    vi.advanceTimersByTime(ms);
    if (prompt === "bad") throw new Error("refused");
    return { text: prompt, usage: { inputTokens: 11, outputTokens: 7 } };
  });
  const { life, store } = mortal(backend, killAfterWrites);
  const outcome = await workflow(
    (ctx) =>
      Promise.all([
        ...IDS.map((id, at) =>
          ctx.step(id, generate({ model, prompt: prompts[at] })).catch(() => {}),
        ),
        ctx.step("ok", approval()),
      ]),
    { store, runId, history, concurrency: 2, budget: hasPrices ? { prices } : undefined },
  ).catch((error) => void expect(error.message).toContain("killed"));
  return { outcome, keptPrices: hasPrices && history !== false && life.writes > 0 };
}

async function check(state, snapshot, asked, knowsPrices) {
  const { lifetime } = (await workflow(() => {}, { snapshot, budget: { prices } })).usage;
  const { usage } = state.run;
  if (knowsPrices) expect(usage).toEqual(lifetime);
  const tokens = (it) => [
    it.requests,
    (it.atLeast ?? it).inputTokens,
    (it.atLeast ?? it).outputTokens,
  ];
  expect(tokens(usage)).toEqual(tokens(lifetime));

  const { steps, pauses = {}, waits = {}, answers = {} } = snapshot;
  const failed = IDS.filter((id) => pauses[id]?.failure);
  const isOpen = waits.ok?.status === "open";
  const counts = countChips(state.lines);
  expect(counts.get("failed")).toBe(failed.length);
  expect(counts.get("answered")).toBe(Number(isOpen && "ok" in answers));
  if (isOpen) expect(counts.get("waiting")).toBe(Number(!("ok" in answers)));
  else expect(counts.get("waiting")).toBe(0);

  // A result for an earlier prompt may count or not, as the last start may not have got to it.
  const saved = Object.keys(steps).filter((id) => !failed.includes(id));
  const fresh = saved.filter(
    (id) => id === "ok" || steps[id].value.text === asked[IDS.indexOf(id)],
  );
  const finished = currentSteps(state.lines)
    .filter(({ status }) => status === "done" || status === "reused")
    .map(({ id }) => id);
  expect(finished).toEqual(expect.arrayContaining(fresh));
  expect(saved).toEqual(expect.arrayContaining(finished));
  expect(counts.get("done") + counts.get("reused")).toBe(finished.length);
}

test("the page's counts and totals are the store's, after any kills, forks and restarts", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const property = fc.asyncProperty(
    start,
    fc.array(move, { maxLength: 6 }),
    async (first, rest) => {
      const backend = memoryBackend();
      const store = createStore(backend);
      let [runId, asked, knowsPrices] = ["r", [], false];
      let refresh = following({ store, runId });
      for (const each of [first, ...rest]) {
        vi.advanceTimersByTime(5);
        const before = await store.snapshot(runId);
        let saved;
        if (each === "fork") {
          [runId, knowsPrices] = [`${runId}+`, false];
          await (await store.open(runId, { snapshot: before })).release("waiting");
          refresh = following({ store, runId });
        } else if (each === "answer") {
          const [{ waiting }] = await store.list({ runId });
          if (waiting.length > 0) await store.answer(runId, "ok", { approved: true });
        } else if (each === "drop") {
          if (before.steps.a && !before.pauses?.a) await store.drop(runId, "a");
        } else {
          const { outcome, keptPrices } = await play(backend, runId, each);
          [asked, knowsPrices] = [each.prompts, knowsPrices || keptPrices];
          if (each.history !== false && each.hasPrices) saved = outcome?.usage.saved.total;
        }
        // One page has been open all along, and another is opened now.
        for (const state of [await refresh(), await following({ store, runId })()]) {
          await check(state, await store.snapshot(runId), asked, knowsPrices);
          if (saved) expect(savedBy(state.lines)?.usd ?? 0).toBeCloseTo(saved.usd, 9);
        }
      }
    },
  );
  await fc.assert(property, seeded(30));
});
