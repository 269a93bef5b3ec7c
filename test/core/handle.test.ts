import { getEventListeners } from "node:events";
import { inspect } from "node:util";
import { approval, memoryStore, plan, sleep, workflow } from "june/core";
import { describe, expect, test, vi } from "vitest";
import { eventLog, flaky, manualSteps, nodeOf, throwing } from "../support/steps.js";
import { DAY, errorOf, never, quiet, runStep, virtualClock, withLease } from "./support.js";

describe("abort", () => {
  test("a signal aborts the run and its steps with its reason, and is then let go", async () => {
    const controller = new AbortController();
    let signal;
    const log = eventLog();
    const handle = runStep((it) => never((signal = it)), {}, { signal: controller.signal, ...log });
    await quiet();
    controller.abort("enough");
    expect([await errorOf(handle), signal.reason]).toEqual(["enough", "enough"]);
    expect(log.events.at(-1)).toMatchObject({ status: "aborted", error: { message: "enough" } });
    expect(getEventListeners(controller.signal, "abort")).toEqual([]);
  });

  test("a run that is aborted at once never calls its function", async () => {
    const body = flaky(0);
    const handle = workflow(body);
    handle.abort();
    expect((await errorOf(handle)).name).toBe("AbortError");
    expect(await errorOf(workflow(body, { signal: AbortSignal.abort(7) }))).toBe(7);
    expect(body.calls).toBe(0);
  });

  test("a step that aborts its run is the last to start", async () => {
    const log = eventLog();
    const work = vi.fn(() => handle.abort());
    const handle = workflow((ctx) => Promise.all(["a", "b"].map((id) => ctx.step(id, work))), log);
    await errorOf(handle);
    expect([work.mock.calls.length, log.ids("step.started")]).toEqual([1, ["a"]]);
  });

  test("an endless chain of instant steps lets timers through", async () => {
    const handle = workflow(async (ctx) => {
      for (let n = 0; ; n++) await ctx.step(`${n}`, () => n);
    });
    setTimeout(() => handle.abort("timer"), 1);
    expect(await errorOf(handle)).toBe("timer");
  });

  test("it withdraws approvals, keeps deadlines, and leaves no timer", async () => {
    virtualClock();
    const work = { ok: approval("Go?", { timeoutMs: DAY }), nap: sleep(DAY), slow: never };
    const optionsOf = (it) => (it === never ? { timeoutMs: DAY } : {});
    const handle = workflow((ctx) =>
      Promise.all(Object.entries(work).map(([id, it]) => ctx.step(id, it, optionsOf(it)))),
    );
    await quiet();
    handle.abort();
    await errorOf(handle);
    expect(handle.snapshot().waits).toMatchObject({
      ok: { status: "withdrawn" },
      nap: { status: "open", wakeAt: DAY },
    });
    expect(vi.getTimerCount()).toBe(0);
  });

  test("an answer that races with the end is always settled", async () => {
    const outcomes = new Set();
    for (let lead = 0; lead < 60; lead++) {
      const handle = runStep(approval(), {}, { keepOpen: true });
      await quiet();
      const answered = handle.answer("a", { approved: true }).catch(({ name }) => name);
      for (let tick = 0; tick < lead; tick++) await Promise.resolve();
      handle.abort();
      outcomes.add(await answered);
    }
    expect(outcomes).toContain("AnswerRejectedError");
  });
});

describe("park", () => {
  const body = (work) => (ctx) =>
    Promise.all([ctx.step("ok", approval()), ctx.step("a", work), ctx.step("b", work)]);

  test("running steps finish, no more start, and waits stay open", async () => {
    const steps = manualSteps();
    const store = memoryStore();
    const handle = workflow(body(steps.work), { concurrency: 1, store, runId: "run" });
    await quiet();
    handle.park();
    await steps.finish("a");
    expect(await handle).toMatchObject({ status: "waiting", waiting: [{ id: "ok" }] });
    expect(steps.started()).toEqual(["a"]);
    expect(Object.keys((await store.snapshot("run")).steps)).toEqual(["a"]);
    expect(await store.list()).toMatchObject([{ status: "waiting" }]);
  });

  test("what still runs after graceMs is aborted", async () => {
    const advance = virtualClock();
    const steps = manualSteps();
    const handle = workflow(body(steps.work));
    await quiet();
    expect(() => handle.park({ graceMs: -1 })).toThrow("graceMs must be");
    handle.park({ graceMs: DAY });
    handle.park({ graceMs: 50 });
    await advance(49);
    expect(steps.aborted()).toEqual([]);
    await advance(1);
    expect(await handle).toMatchObject({ status: "waiting", waiting: [{ id: "ok" }] });
    handle.park({ graceMs: DAY });
    expect([steps.aborted(), vi.getTimerCount()]).toEqual([["a", "b"], 0]);
  });
});

describe("watching a run", () => {
  const typesOf = async (events) => {
    const types = [];
    for await (const { type } of events) types.push(type);
    return types;
  };

  test("each reader of events() gets all that follows, and a late one only the end", async () => {
    const handle = runStep(quiet);
    const expected = ["step.queued", "step.started", "step.finished", "run.settled"];
    const readers = [handle.events(), handle.events()];
    expect(await typesOf(readers[0])).toEqual(expected);
    expect(await typesOf(readers[1])).toEqual(expected);
    expect(await typesOf(handle.events())).toEqual(["run.settled"]);
  });

  test("a reader of events() that leaves takes nothing from the others", async () => {
    const handle = runStep(quiet);
    const [leaving, staying] = [handle.events(), handle.events()];
    await leaving.next();
    await leaving.return();
    expect(await typesOf(staying)).toHaveLength(4);
    expect(await typesOf(leaving)).toEqual([]);
  });

  test("a reader hears an event before one that onEvent has answered it with", async () => {
    let attempt;
    const work = {
      kind: "custom",
      key: () => ({ cacheKey: "" }),
      execute: (given) => (attempt = given).delta("asked"),
    };
    const onEvent = ({ text }) => text === "asked" && attempt.delta("answered");
    const texts = [];
    for await (const { text } of runStep(work, {}, { onEvent }).events()) {
      if (text) texts.push(text);
    }
    expect(texts).toEqual(["asked", "answered"]);
  });

  test("a run that nobody watched still gives a late reader its end", async () => {
    const handle = runStep(quiet);
    await handle;
    expect(await typesOf(handle.events())).toEqual(["run.settled"]);
  });

  test("the trace shows a failure before any boundary has it, and after the run", async () => {
    const seen = [];
    const onEvent = ({ type }) => type === "step.failed" && seen.push(handle.trace());
    const handle = runStep(throwing(new RangeError("no")), {}, { onEvent });
    await errorOf(handle);
    const error = { name: "RangeError", message: "no" };
    const children = [{ type: "Step", id: "a", status: "failed", error, children: [] }];
    expect(seen).toStrictEqual([{ type: "Run", children }]);
    expect(handle.trace()).toEqual(seen[0]);
  });

  test("an onEvent that throws fails the run, and a finished step is kept", async () => {
    const onEvent = ({ type }) => type === "step.finished" && throwing("listener")();
    const handle = runStep(() => 1, {}, { onEvent });
    expect([await errorOf(handle), handle.snapshot().steps.a.value]).toEqual(["listener", 1]);
  });

  test("observers wrap each attempt, the first outermost, and can read results", async () => {
    const seen = [];
    const observer = (name) => (run) => ({
      around: ({ id, work }, execute) => (seen.push(`${name} ${id} ${work.kind}`), execute()),
      onEvent: ({ type, id }) => type === "step.finished" && seen.push(run.resultOf(id)),
    });
    const observers = [observer("outer"), () => ({}), observer("inner")];
    const inner = (ctx) => ctx.step("a", () => 5);
    await workflow((ctx) => ctx.scope("s", inner, { replay: true }), { observers });
    expect(seen).toEqual(["outer s/a function", "inner s/a function", 5, 5]);
  });
});

describe("saving", () => {
  test("nothing hears of a result before it is on disk, and an abort doesn't lose it", async () => {
    const store = memoryStore();
    let finishWrite;
    const written = new Promise((resolve) => (finishWrite = resolve));
    const slow = withLease(store, (lease) => ({
      write: (changes) => written.then(() => lease.write(changes)),
    }));
    const log = eventLog();
    const handle = runStep(() => 1, {}, { store: slow, runId: "run", ...log });
    await quiet();
    expect([log.ids("step.finished"), nodeOf(handle.trace(), "a").status]).toEqual([[], "running"]);
    handle.abort("enough");
    finishWrite();
    expect([await errorOf(handle), log.ids("step.finished")]).toEqual(["enough", ["a"]]);
    expect((await store.snapshot("run")).steps.a.value).toBe(1);
    expect(await store.list()).toMatchObject([{ status: "aborted", error: { message: "enough" } }]);
  });

  test("results of one turn are one write", async () => {
    const sizes = [];
    const store = withLease(memoryStore(), (lease) => ({
      write: (changes) => (
        sizes.push(changes.filter(({ table }) => table === "steps").length),
        lease.write(changes)
      ),
    }));
    const body = (ctx) => Promise.all(["a", "b", "c"].map((id) => ctx.step(id, () => id)));
    await workflow(body, { store, runId: "run" });
    expect(sizes.filter(Boolean)).toEqual([3]);
  });

  test.each(["write", "answers", "park"])(
    "a failed %s ends the run past any catch",
    async (name) => {
      const store = withLease(memoryStore(), () => ({ [name]: () => Promise.reject("disk") }));
      const handler = flaky(0);
      const body = (ctx) => ctx.catch((ctx) => ctx.step("a", approval()), handler);
      expect([await errorOf(workflow(body, { store, runId: "run" })), handler.calls]).toEqual([
        "disk",
        0,
      ]);
      expect(await store.list()).toMatchObject([{ status: "failed" }]);
    },
  );

  test("an abort during the last write before parking is not lost", async () => {
    const store = withLease(memoryStore(), (lease) => ({
      write(changes) {
        if (requested && changes.some(({ table }) => table === "history")) handle.abort("stop");
        return lease.write(changes);
      },
    }));
    let requested = false;
    const onEvent = ({ type }) => void (requested ||= type === "wait.requested");
    const handle = runStep(approval(), {}, { store, runId: "run", onEvent });
    expect(await errorOf(handle)).toBe("stop");
    expect(await store.list()).toMatchObject([{ status: "aborted", waiting: [] }]);
  });

  test("a failure to record the end rejects the run, unless it has an error already", async () => {
    const store = withLease(memoryStore(), () => ({ release: () => Promise.reject("disk") }));
    expect(await errorOf(runStep(() => 1, {}, { store, runId: "good" }))).toBe("disk");
    expect(await errorOf(runStep(throwing("step"), {}, { store, runId: "bad" }))).toBe("step");
  });

  test("a second driver is refused, unless it takes the run over", async () => {
    const options = { store: memoryStore(), runId: "run" };
    const steps = manualSteps();
    const first = runStep(steps.work, {}, options);
    await steps.hasStarted("a");
    expect((await errorOf(runStep(never, {}, options))).name).toBe("RunLockedError");
    expect((await runStep(() => 2, {}, { ...options, takeover: true })).value).toBe(2);
    if (steps.aborted().length === 0) await steps.finish("a");
    expect((await errorOf(first)).name).toBe("RunLockedError");
    expect((await options.store.snapshot("run")).steps.a.value).toBe(2);
  });
});

describe("plan", () => {
  const body = (keys, work) => (ctx) =>
    Promise.all([
      ctx.step("ok", approval()),
      ...Object.entries(keys).map(async ([id, cacheKey]) => {
        await ctx.step(id, work, { cacheKey });
        await ctx.scope(`after-${id}`, (ctx) => ctx.step("x", work), { replay: true });
      }),
    ]);

  test("it says what is reused, what runs and why, and touches nothing", async () => {
    const options = { store: memoryStore(), runId: "run" };
    const { snapshot } = await workflow(body({ a: "1", b: "1" }, flaky(0)), options);
    const work = flaky(0);
    const edited = body({ a: "1", b: "2", c: "1" }, work);
    const planned = await plan(edited, options);
    expect(planned).toMatchObject({
      reused: ["a", "after-a/x"],
      waiting: [{ id: "ok" }],
      unreached: ["after-b/x"],
    });
    expect(planned.run).toStrictEqual([
      { id: "b", reason: "changed", changed: ["cacheKey"] },
      { id: "c", reason: "new" },
    ]);
    expect(await plan(edited, { snapshot })).toEqual(planned);
    expect([work.calls, await options.store.snapshot("run")]).toEqual([0, snapshot]);
    await expect(plan(edited, { ...options, snapshot })).rejects.toThrow("Use a new runId");
  });

  test("it creates no run, and leaves out a step that would be aborted", async () => {
    const store = memoryStore();
    const abandons = async (ctx) => {
      await ctx.scope("s", (ctx) => void ctx.step("left", never));
      await ctx.step("a", sleep(5));
    };
    const { run } = await plan(abandons, { store, runId: "run" });
    expect([run, await store.list()]).toEqual([[{ id: "a", reason: "new" }], []]);
    await expect(plan(abandons, { store })).rejects.toThrow("needs a runId");
  });

  test("it doesn't wait for a sleep, and follows the handler of a wait that timed out", async () => {
    const advance = virtualClock();
    const options = { store: memoryStore(), runId: "run" };
    const ask = (ctx) => ctx.step("ok", approval(1, { timeoutMs: 1 }));
    const timed = (ctx) =>
      Promise.all([ctx.step("nap", sleep(DAY)), ctx.catch(ask, () => ctx.step("remind", never))]);
    await workflow(timed, options);
    await advance(1);
    expect(await plan(timed, options)).toMatchObject({
      run: [{ id: "remind" }],
      waiting: [{ id: "nap" }],
    });
  });
});

test("console.log shows an outcome's steps", async () => {
  expect(inspect(await workflow((ctx) => ctx.step("a", () => 1)))).toContain("steps: { a: 1 }");
});

test("a stored chain of instant steps lets timers fire", async () => {
  const store = memoryStore();
  const handle = workflow(
    async (ctx) => {
      for (let at = 0; ; at++) await ctx.step(`${at}`, () => at);
    },
    { store, runId: "endless", maxSteps: 200_000 },
  );
  setTimeout(() => handle.abort("enough"), 20);
  await expect(handle).rejects.toBe("enough");
});
