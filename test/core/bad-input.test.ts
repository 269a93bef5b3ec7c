import {
  approval,
  errorInfo,
  JuneError,
  memoryStore,
  Pause,
  receive,
  sleep,
  workflow,
} from "june/core";
import { expect, test } from "vitest";
import { errorOf, runStep } from "./support.js";

const one = () => 1;
const nested = (depth) => (ctx) => (depth ? ctx.catch(nested(depth - 1), rethrow) : "bottom");
const endless = (ctx) => ctx.scope("s", endless);
const rethrow = (error) => Promise.reject(error);
const pausing = (pause) => ({
  kind: "custom",
  key: () => ({ cacheKey: "" }),
  execute: () => pause,
});

async function expectError(handle, name, message) {
  const error = await errorOf(handle);
  expect(error).toBeInstanceOf(JuneError);
  expect(error.message).toContain(message);
  expect(error.name).toBe(name);
}

test.each([
  ["workflow needs a function, async (ctx) => ..., but got an object", {}],
  ['ctx.step needs an id, a non-empty string, but got ""', (ctx) => ctx.step("", one)],
  ["ctx.step needs an id, a non-empty string, but got a function", (ctx) => ctx.step(one)],
  ["ctx.scope needs an id, a non-empty string, but got 5", (ctx) => ctx.scope(5, one)],
  ["ctx.retry needs an id, a non-empty string, but got an array", (ctx) => ctx.retry([], one)],
  ["Pass () => fetch(url) rather than", (ctx) => ctx.step("a", Promise.resolve())],
  ['Step "a" needs a function, or work such as', (ctx) => ctx.step("a")],
  ['cacheKey of step "a" must be a string', (ctx) => ctx.step("a", one, { cacheKey: 1 })],
  ['timeoutMs of step "a" must be a number', (ctx) => ctx.step("a", one, { timeoutMs: NaN })],
  ["ctx.catch needs a function", (ctx) => ctx.catch(null, one)],
  ["The handler of ctx.catch needs a function", (ctx) => ctx.catch(one)],
  ['Scope "s" needs a function', (ctx) => ctx.scope("s")],
  ['concurrency of scope "s" must be', (ctx) => ctx.scope("s", one, { concurrency: 0 })],
  ["ctx.retry needs a function", (ctx) => ctx.retry("r", { attempts: 1 })],
  ['attempts of retry "r" must be', (ctx) => ctx.retry("r", one)],
  ['delayMs of retry "r" must be', (ctx) => ctx.retry("r", one, { attempts: 1, delayMs: "1s" })],
  ['"a" was started with an outer ctx', (ctx) => ctx.scope("s", () => ctx.step("a", one))],
  ['"b" was started with an outer ctx', (ctx) => ctx.catch(() => ctx.scope("b", one), rethrow)],
  [
    '"c" was started with an outer ctx',
    (ctx) => ctx.retry("r", () => ctx.step("c", one), { attempts: 2 }),
  ],
  ['step "a" has no "cachekey". It takes {', (ctx) => ctx.step("a", one, { cachekey: "2" })],
  ['step "a" must be an object', (ctx) => ctx.step("a", one, [])],
  ['scope "s" has no "limit"', (ctx) => ctx.scope("s", one, { limit: 2 })],
  ['retry "r" has no "delay"', (ctx) => ctx.retry("r", one, { attempts: 2, delay: 1 })],
  ['an approval has no "timeout"', () => approval(1, { timeout: 1 })],
  ['receive has no "timeout"', () => receive({ timeout: 1 })],
  ["must be an object", () => workflow(one, { budget: Promise.resolve({ tokens: 1 }) })],
  ['no option "budgets". Call it budget', () => workflow(one, { budgets: {} })],
  ['no option "concurency". Call it concurrency', () => workflow(one, { concurency: 1 })],
  ['no option "runID". Call it runId', () => workflow(one, { runID: "a" })],
  ['no option "onEvemt". Call it onEvent', () => workflow(one, { other: 1, onEvemt: one })],
  ["time spent waiting. Leave it out", (ctx) => ctx.step("a", sleep(5), { timeoutMs: 1 })],
  ["length of a sleep must be", () => sleep()],
  ["length of a sleep must be a number of milliseconds, 0 or more, but is -1", () => sleep(-1)],
  ["timeoutMs of an approval must be", () => approval(1, { timeoutMs: Infinity })],
  ["timeoutMs of receive must be", () => receive({ timeoutMs: -1 })],
  ['Step "a" paused with nothing to wait for', (ctx) => ctx.step("a", pausing(new Pause([])))],
])("%s", (message, body) => expectError(workflow(body), "UsageError", message));

test.each([
  ["concurrency must be a whole number of at least 1, but is 0", { concurrency: 0 }],
  ["concurrency must be a whole number of at least 1, but is NaN", { concurrency: NaN }],
  ["maxSteps must be a whole number of at least 1, but is 1.5", { maxSteps: 1.5 }],
  ["needs a runId, a non-empty string, but got undefined", { store: memoryStore() }],
  ['needs a runId, a non-empty string, but got ""', { store: memoryStore(), runId: "" }],
  ['The run "r" has a runId but no store', { runId: "r" }],
])("%s", (message, options) => expectError(workflow(one, options), "UsageError", message));

const circular = { list: [] };
circular.list.push(circular);
const deep = (depth) => (depth ? [deep(depth - 1)] : null);

test.each([
  ["value is a function", one],
  ['value.a[0]["b c"] is a symbol', { a: [{ ok: 1, "b c": Symbol("s") }] }],
  ["value[0][1] is an instance of RegExp", new Map([["k", /x/]])],
  ["value[1] is an instance of Error", new Set([1, new Error("e")])],
  ["value is an instance of Cache", new (class Cache extends Map {})()],
  ["value is an instance of Day", new (class Day extends Date {})()],
  ["value is an instance of an unnamed class", new (class {})()],
  ["value is an object with a symbol as a key", { [Symbol("s")]: 1 }],
  ["value.list[0] is a circular reference", circular],
  [`value${"[0]".repeat(20)} is nested over 500 levels deep`, deep(501)],
])("a result is refused where %s", (message, value) =>
  expectError(
    runStep(() => value),
    "UnstorableValueError",
    `The result of step "a" cannot be stored: ${message}. Use what JSON holds`,
  ),
);

test.each([
  ["value[0] is an instance of Promise. Await it first", () => [Promise.resolve()]],
  ["Give the step the work itself", () => sleep(1)],
])("the advice fits the slip: %s", (message, work) =>
  expectError(runStep(work), "UnstorableValueError", message),
);

test("a function may use an outer ctx if it takes its own, and take its own as a rest", async () => {
  const { steps } = await workflow(async (outer) => {
    await outer.scope("s", (_own) => outer.step("shared", one));
    await outer.scope("s", (...args) => args[0].step("own", one));
  });
  expect(Object.keys(steps)).toEqual(["shared", "s/own"]);
});

test("unstorable too are a request and an answer", async () => {
  await expectError(runStep(approval(one)), "UnstorableValueError", 'The request of step "a"');
  await expectError(runStep(receive()).answer("a", one), "UnstorableValueError", 'answer to "a"');
});

test.each([
  ["has 1025 characters", (ctx) => ctx.scope("s", (ctx) => ctx.step("x".repeat(1023), one))],
  [`The id "${"x".repeat(120)}…" has`, (ctx) => ctx.step("x".repeat(2000), one)],
  ["nests more than 200 levels deep", nested(201)],
  ["workflow nests more than 200", endless],
  ["larger than the limit of 64 MB", (ctx) => ctx.step("a", () => "€".repeat(22_400_000))],
  [
    'limit of 2 steps, at "c"',
    (ctx) => Promise.allSettled(["a", "b", "c"].map((id) => ctx.step(id, one))),
  ],
])("a limit: %s", (message, body) =>
  expectError(workflow(body, { maxSteps: 2 }), "LimitExceededError", message),
);

test("all that is within the limits passes", async () => {
  const body = async (ctx) => [await nested(200)(ctx), await ctx.step("a", () => deep(500))];
  const { value } = await workflow(body, { maxSteps: 1, concurrency: Infinity });
  expect(value).toEqual(["bottom", deep(500)]);
});

const valid = {
  steps: { cacheKey: "", value: 1, parts: {} },
  pauses: { cacheKey: "", state: {}, waits: [] },
  waits: { kind: "tool", status: "withdrawn", stepId: "a", token: "t", wakeAt: 1 },
  answers: { at: 1 },
  retries: { attempt: 1, wakeAt: 1 },
};
const snapshotWith = (table, record) => ({ version: 1, steps: {}, [table]: { x: record } });

test.each([
  ['it is "{}", not an object (JSON text needs JSON.parse first)', "{}"],
  ["it is null, not an object. Pass the snapshot", null],
  ["has version 2, and this June reads version 1", { version: 2 }],
  ['its version is "2", not 1', { version: "2", steps: {} }],
  ["its nonce is no string", { version: 1, nonce: 1, steps: {} }],
  ['its "steps" is undefined', { version: 1 }],
  ['its "waits" is an array', { version: 1, steps: {}, waits: [] }],
  ['steps["x"] is not a record', snapshotWith("steps", null)],
  ['steps["x"] is not a record', snapshotWith("steps", { cacheKey: "", encoded: "[" })],
])("a snapshot is refused: %s", (message, snapshot) =>
  expectError(workflow(one, { snapshot }), "SnapshotError", message),
);

test.each(Object.entries(valid))(
  "each field of a snapshot's %s is checked",
  async (table, record) => {
    expect((await workflow(one, { snapshot: snapshotWith(table, record) })).value).toBe(1);
    for (const field of Object.keys(record).filter((name) => name !== "value")) {
      const snapshot = snapshotWith(table, { ...record, [field]: true });
      await expectError(workflow(one, { snapshot }), "SnapshotError", `${table}["x"]`);
    }
  },
);

test("anything that is thrown can be described", () => {
  expect([null, { name: 1, message: "m" }, Object.create(null)].map(errorInfo)).toEqual([
    { name: "Error", message: "null" },
    { name: "Error", message: "m" },
    { name: "Error", message: expect.stringContaining("cannot be shown") },
  ]);
});
