import { defineWorkflow, memoryStore } from "june/core";
import { temporalClient, temporalWorker } from "june/temporal";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { eventually, newFleet } from "../support/fleet.js";
import { range } from "../support/steps.js";
import { sql } from "../support/stores.js";
import { everydayTests } from "./suites/everyday.js";
import { lossTests } from "./suites/losses.js";

const fleet = await newFleet("Temporal");
const { noted, parkedOn } = fleet;
afterAll(() => fleet.close());

const start = (workflow, tag, props = {}) =>
  fleet.client.start(workflow, { tag, ...props }, { runId: tag });

describe("on two workers", () => {
  beforeAll(() => fleet.staff(2));

  everydayTests(fleet);

  test.concurrent("a run whose Temporal workflow was terminated says so, and can be resumed", async () => {
    const run = await start("inbox", "stranded", { count: 1 });
    await parkedOn("stranded", "message-0");
    await fleet.workflowOf("stranded").terminate();
    await run.answer("message-0", "still here");
    await expect(run.result()).rejects.toThrow(/no open workflow.*resume\(\)/);
    await run.resume();
    expect(await run.result()).toEqual(["still here"]);
  });

  test.concurrent("history stays bounded, however often a run is woken", async () => {
    const run = await start("inbox", "chatty", { count: 40 });
    const { runId: firstExecution } = await fleet.workflowOf("chatty").describe();
    for (const at of range(40)) {
      await parkedOn("chatty", `message-${at}`);
      await run.answer(`message-${at}`, at);
    }
    expect(await run.result()).toEqual(range(40));
    const { runId: lastExecution, historyLength } = await fleet.workflowOf("chatty").describe();
    expect(lastExecution).not.toBe(firstExecution);
    expect(historyLength).toBeLessThan(220);
  });
});

describe("when workers are lost", () => {
  const start = (workflow, tag, props = {}) =>
    fleet.hastyClient.start(workflow, { tag, ...props }, { runId: tag });

  test("a dropped database connection costs a run neither its approval nor a step", async () => {
    await fleet.staff(2);
    const run = await start("payout", "dropped");
    await noted("dropped", "gated");
    const [wait] = await eventually(async () => {
      const { waiting } = await fleet.summary("dropped");
      expect(waiting).toHaveLength(1);
      return waiting;
    });
    await sql(
      fleet.url,
      "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_database d ON d.oid = database WHERE locktype = 'advisory' AND datname = current_database()",
    );
    await eventually(() => expect(fleet.did("dropped")).toEqual(["gated", "aborted", "gated"]));
    fleet.openGate("dropped");
    await run.answer(wait.id, { approved: true });
    expect(await run.result()).toBe("paid");
  });

  test("one that is frozen, replaced and thawed writes nothing, and spends no approval", async () => {
    await fleet.staff(2);
    const run = await start("payout", "frozen");
    await noted("frozen", "gated");
    await eventually(async () => expect((await fleet.summary("frozen")).waiting).toHaveLength(1));
    const frozen = fleet.workerOf("frozen");
    frozen.kill("SIGSTOP");
    // On thawing it finds an approval to spend and a step to finish.
    await run.answer((await fleet.summary("frozen")).waiting[0].id, { approved: true });
    fleet.openGate("frozen");
    // Its open polls also take tasks for these runs, which are stale by the time that it thaws.
    const tags = range(4).map((at) => `bystander-${at}`);
    const bystanders = await Promise.all(tags.map((tag) => start("gated", tag)));
    await Promise.all(tags.map((tag) => noted(tag, "gated")));
    expect(await run.result()).toBe("paid");

    // A row's xmin changes with any write, even one of the same text.
    const stored = () =>
      sql(
        fleet.url,
        `SELECT r.xmin::text AS run, c.xmin::text AS record, c.kind, c.key FROM june_runs r
        JOIN june_records c ON c.run = r.number WHERE r.key = 'frozen' ORDER BY c.kind, c.key`,
      );
    const before = await stored();
    const itsOwn = () =>
      fleet
        .notesOf("frozen")
        .filter(({ pid }) => pid === frozen.pid)
        .map(({ what }) => what);
    frozen.kill("SIGCONT");
    await eventually(() => expect(itsOwn().length).toBeGreaterThan(1));
    // A worker exits only when its turns are over, so all that it would do has been done by then.
    expect(await fleet.end(frozen, "SIGTERM")).toBe(0);
    expect(await stored()).toEqual(before);
    expect(itsOwn().filter((what) => what === "pay" || what === "last")).toEqual([]);
    expect(fleet.did("frozen").filter((what) => what === "pay")).toEqual(["pay"]);
    tags.forEach(fleet.openGate);
    await Promise.all(bystanders.map((bystander) => bystander.result()));
    for (const tag of tags) expect(fleet.did(tag)).toEqual(["first", "gated", "passed", "last"]);
  });

  lossTests(fleet);
});

describe("in a program of one's own", () => {
  const Greet = defineWorkflow("greet", (ctx, { name }) =>
    ctx.step("greet", () => `Hello, ${name}`),
  );

  test("bad options are refused with the fix", async () => {
    const options = { ...fleet.options, workflows: [Greet] };
    expect(() => temporalClient({})).toThrow(/needs a store/);
    expect(() => temporalClient({ ...options, takeoverMs: 5 })).toThrow(/at least 2000/);
    expect(() => temporalClient({ ...options, taskQueue: "" })).toThrow(/taskQueue must be/);
    await expect(temporalWorker({ ...options, workflows: [() => {}] })).rejects.toThrow(
      /defineWorkflow/,
    );
    await expect(temporalWorker({ ...options, maxRuns: 0 })).rejects.toThrow(/maxRuns/);
    await expect(temporalWorker({ ...options, workflows: [Greet, { ...Greet }] })).rejects.toThrow(
      /Two workflows are named "greet"/,
    );
    await expect(fleet.client.start(Greet, { name: Symbol("x") })).rejects.toThrow(/props of run/);
  });

  test("a worker gives each run its options, and stops when asked", async () => {
    const { DefaultLogger, Runtime } = await import("@temporalio/worker");
    Runtime.install({ logger: new DefaultLogger("ERROR") });
    const options = {
      ...fleet.options,
      store: memoryStore(),
      taskQueue: `${fleet.options.taskQueue}-own`,
    };
    const events = [];
    const runOptions = ({ workflow }) => ({
      onEvent: ({ type }) => events.push(`${workflow} ${type}`),
    });
    const worker = await temporalWorker({ ...options, workflows: [Greet], runOptions });
    const client = temporalClient(options);
    expect(await (await client.start(Greet, { name: "world" })).result()).toBe("Hello, world");
    await Promise.all([worker.stop(), client.close()]);
    expect(events).toContain("greet step.finished");
  });
});

test("a worker with --keep-failures doesn't try a caught failure again at a wake", async () => {
  await fleet.killAll();
  await fleet.staff(1, "--keep-failures");
  const run = await start("saga", "kept");
  await parkedOn("kept", "consent");
  await run.answer("consent", { approved: true });
  await run.result();
  expect(fleet.did("kept")).toEqual(["ship"]);
});
