// What the recorder writes, entry by entry, and what the reader makes of it.
import { approval, memoryStore, receive, workflow } from "june/core";
import { expect, test, vi } from "vitest";
import { History } from "../../src/core/history/reader.js";
import { manualSteps } from "../support/steps.js";
import { errorOf, never, runStep, virtualClock, workOf } from "./support.js";

const stored = (more?) => ({ store: memoryStore(), runId: "r", ...more });

async function read({ store }) {
  const rows = await store.history("r");
  const json = Object.fromEntries(rows.map(({ id, text }) => [id, JSON.parse(text)]));
  const history = new History();
  history.add(rows);
  return { rows, json, history, log: Object.values(json).flatMap(({ log = [] }) => log) };
}

test("the log has each attempt, its cause and its end, and the tree has each step", async () => {
  const advance = virtualClock();
  await advance(1000);
  const options = stored();
  await workflow(
    (ctx) => Promise.all(["old", "edited"].map((id) => ctx.step(id, () => 1))),
    options,
  );
  const steps = manualSteps();
  const inner = (ctx) => Promise.all(["bad", "cut"].map((id) => ctx.step(id, steps.work)));
  const body = async (ctx) => {
    await ctx.step("old", never);
    await ctx.step("edited", () => 2, { cacheKey: "2" });
    await ctx.scope("s", inner, { cacheKey: "1" });
  };
  const handle = workflow(body, options);
  await advance(10);
  void steps.fail("s/bad", new RangeError("x".repeat(10_001)));
  await errorOf(handle);

  const { json, log, history } = await read(options);
  const error = { name: "RangeError", message: `${"x".repeat(10_000)}…` };
  expect(log.slice(log.findLastIndex(([type]) => type === "open"))).toEqual([
    ["open", 0],
    ["run", 0, "edited", { changed: ["cacheKey"] }],
    ["done", 0, 0],
    ["run", 0, "s/bad"],
    ["run", 0, "s/cut"],
    ["failed", 10, 1, { error }],
    ["aborted", 10, 2],
    ["run", 0, "s", { kind: "scope" }],
    ["failed", 10, 3, { error }],
    ["close", 10, { status: "failed", error, reused: 1 }],
  ]);
  expect(history.tree).toEqual({
    start: 2,
    nodes: [
      [0, "Step", "old", "reused"],
      [0, "Step", "edited", "done"],
      [0, "Scope", "s", "failed", { kind: "scope", error }],
      [1, "Step", "s/bad", "failed", { error }],
      [1, "Step", "s/cut", "aborted"],
    ],
  });
  expect(Object.keys(json)).toEqual([
    "body:value",
    ...[2, 3, 4].map((n) => `chunk:000000000${n}`),
    "head",
  ]);
  expect(history.starts[1]).toMatchObject({ number: 2, from: 1000, to: 1010 });
  expect(history.attempts.get("s/cut")).toMatchObject([
    { kind: "function", number: 2, chunk: 4, from: 1000, to: 1010, end: "aborted" },
  ]);
});

test("a wait ends in the log when it is withdrawn or times out, but not when its run does", async () => {
  const advance = virtualClock();
  const options = stored({ keepOpen: true });
  const race = (ctx) =>
    Promise.race([ctx.step("late", receive({ timeoutMs: 5 })), ctx.step("gone", approval())]);
  const handle = workflow(async (ctx) => {
    await ctx.catch(race, () => {});
    await ctx.scope("s", (ctx) =>
      Promise.all(["early", "open"].map((id) => ctx.step(id, receive()))),
    );
  }, options);
  await handle.answer("s/early", 1);
  await advance(5);
  handle.abort();
  await errorOf(handle);

  const { history } = await read(options);
  const summary = ({ end, resumed, waitedUntil, error }) =>
    [resumed && "resumed", end, waitedUntil?.at, error?.name].filter(Boolean).join(" ");
  expect(Array.from(history.attempts, ([id, all]) => `${id}: ${all.map(summary)}`)).toEqual([
    "late: failed 5 WaitTimeoutError",
    "gone: aborted 5",
    "s/early: waiting,resumed done",
    "s/open: waiting",
  ]);
  expect(history.tree.nodes.slice(0, 3)).toEqual([
    [0, "Catch"],
    [0, "Scope", "s"],
    [1, "Step", "s/early", "done", { kind: "receive" }],
  ]);
});

test("a live run saves its log every 250 ms, and its tree after a rest that grows with it", async () => {
  const advance = virtualClock();
  const options = stored();
  const steps = manualSteps();
  const handle = workflow(async (ctx) => {
    await ctx.step("a", steps.work);
    await Promise.all(Array.from({ length: 998 }, (_, at) => ctx.step(`item-${at}`, () => at)));
    await ctx.step("c", steps.work);
  }, options);
  const after = async (ms) => {
    await advance(ms);
    const { history } = await read(options);
    return [history.attempts.size, history.tree?.nodes.length, history.starts[0]?.closing];
  };
  expect(await after(249)).toEqual([0, undefined, undefined]);
  expect(await after(1)).toEqual([1, undefined, undefined]);
  expect(await after(1)).toEqual([1, 1, undefined]);
  await steps.finish("a");
  while (!steps.started().includes("c")) await advance(0);
  expect(await after(250)).toEqual([1000, 1, undefined]);
  expect(await after(399)).toEqual([1000, 1, undefined]);
  expect(await after(2)).toEqual([1000, 1000, undefined]);
  await steps.finish("c");
  await handle;
  expect(vi.getTimerCount()).toBe(0);
  expect(await after(0)).toEqual([1000, 1000, { status: "done", reused: 0 }]);
});

test("deltas keep no timer going", async () => {
  const advance = virtualClock();
  let attempt;
  const handle = runStep(
    workOf((it) => never((attempt = it))),
    {},
    stored(),
  );
  await advance(250);
  await advance(400);
  attempt.delta("text");
  expect(vi.getTimerCount()).toBe(0);
  handle.abort();
});

test("a prompt is kept beside the chunk of its attempt, and a huge one is cut", async () => {
  virtualClock();
  const options = stored();
  const asking = (asked) => workOf(() => 1, { describe: () => asked });
  const work = [() => 1, asking("x".repeat(2_000_000)), asking({ q: 1 }), asking(undefined)];
  await workflow(async (ctx) => {
    for (const [at, it] of work.entries()) await ctx.step(`${at}`, it);
  }, options);
  const { json, history } = await read(options);
  const askedBy = (id) => json[`asked:${history.attempts.get(id)[0].chunk}`];
  expect(askedBy("1").map(([at, text]) => [at, text.length, text.at(-1)])).toEqual([
    [1, 1_000_001, "…"],
  ]);
  expect(askedBy("2")).toEqual([
    [2, { q: 1 }],
    [3, null],
  ]);
});

test("a reader can take the rows in any number of reads, and skips what the head doesn't name", async () => {
  const options = stored();
  await runStep(approval(), {}, options);
  await runStep(approval(), {}, options);
  const { rows, history } = await read(options);
  const piecewise = new History();
  piecewise.add(rows.slice(0, -1));
  expect(piecewise.starts).toEqual([]);
  piecewise.add(rows);
  piecewise.add([...rows, { id: "chunk:0000000099", text: "not yet" }]);
  expect([piecewise.starts, piecewise.tree]).toEqual([history.starts, history.tree]);
  expect(history.starts.map(({ closing }) => closing.status)).toEqual(["waiting", "waiting"]);
  expect(history.tree.nodes).toEqual([[0, "Step", "a", "waiting", { kind: "approval" }]]);
});

test("a large run has its log in chunks and its tree in pages", async () => {
  virtualClock();
  const options = stored();
  const ids = Array.from({ length: 2000 }, (_, at) => `${at}`);
  await workflow((ctx) => Promise.all(ids.map((id) => ctx.step(id, () => 1))), options);
  const chunks = Object.values((await read(options)).json);
  expect(chunks.flatMap(({ log }) => log?.length ?? [])).toEqual([4000, 2]);
  expect(chunks.flatMap(({ nodes }) => nodes?.length ?? [])).toEqual([1000, 1000]);
});

test("a resume leaves a page of reused steps where it is, and they read as reused", async () => {
  const options = stored();
  const body = (count) => async (ctx) => {
    for (let at = 0; at < count; at++) await ctx.step(`${at}`, () => 1);
  };
  await workflow(body(1001), options);
  const [[first]] = (await read(options)).json.head.tree.pages;
  await workflow(body(1002), options);
  const { json, history } = await read(options);
  expect(json.head.tree.pages.map(([chunk, , reused]) => [chunk === first, reused])).toEqual([
    [true, true],
    [false, undefined],
  ]);
  const statuses = history.tree.nodes.map(([, , , status]) => status);
  expect(statuses).toEqual([...Array(1001).fill("reused"), "done"]);
});
