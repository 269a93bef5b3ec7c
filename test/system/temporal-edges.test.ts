// What Temporal's limits and races do to a run. The tests take the turns themselves, and a worker
// runs only while they wait for the workflow, so they decide which events reach it together.
import { createHash, randomUUID } from "node:crypto";
import { join } from "node:path";
import { Client, Connection, ServiceError, WorkflowClient } from "@temporalio/client";
import {
  bundleWorkflowCode,
  DefaultLogger,
  NativeConnection,
  Runtime,
  Worker,
} from "@temporalio/worker";
import { memoryStore } from "june/core";
import { temporalClient } from "june/temporal";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { ROOT } from "../support/cli.js";
import { range } from "../support/steps.js";

const address = process.env.JUNE_TEST_TEMPORAL_ADDRESS;
const ABORTED = { status: "aborted", error: { name: "AbortError", message: "Cancelled." } };

let temporal, connection, workflowBundle;
beforeAll(async () => {
  if (!address) throw new Error("This test needs Temporal: run it with npm run test:system.");
  const logger = new DefaultLogger("ERROR");
  Runtime.install({ logger });
  const workflowsPath = join(ROOT, "src/hosts/temporal/workflow.ts");
  workflowBundle = await bundleWorkflowCode({ workflowsPath, logger });
  temporal = new Client({ connection: await Connection.connect({ address }) });
  connection = await NativeConnection.connect({ address });
});
afterEach(() => vi.restoreAllMocks());
afterAll(() => Promise.all([temporal.connection.close(), connection.close()]));

function clientOf(taskQueue, store = memoryStore()) {
  const client = temporalClient({ store, address, taskQueue });
  onTestFinished(() => client.close());
  return client;
}

async function newWorkflow() {
  const taskQueue = randomUUID();
  await clientOf(taskQueue).start("any", {}, { runId: "run" });
  const handle = temporal.workflow.getHandle(`${taskQueue}/run`);
  const working = async (until) =>
    (
      await Worker.create({ connection, taskQueue, workflowBundle, maxCachedWorkflows: 0 })
    ).runUntil(until);
  return {
    handle,
    /** Expects this activity next, and gives the function that ends it. */
    async next(name) {
      const { activityType, taskToken } = await working(() =>
        temporal.connection.withDeadline(Date.now() + 20_000, () =>
          temporal.workflowService.pollActivityTaskQueue({
            namespace: "default",
            taskQueue: { name: taskQueue },
          }),
        ),
      );
      expect(activityType?.name).toBe(name);
      return (result) => temporal.activity.complete(taskToken, result);
    },
    async ending() {
      await working(() => handle.result().catch(() => {}));
      return (await handle.describe()).status.name;
    },
  };
}

test("a cancel counts when it comes with a turn's end, a wake and a long history", async () => {
  const { handle, next, ending } = await newWorkflow();
  const endTurn = await next("driveRun");
  await Promise.all(
    range(4).map(async () => {
      for (const _ of range(50)) await handle.signal("wake");
    }),
  );
  await endTurn({ status: "waiting" });
  await handle.cancel();
  await (
    await next("cancelRun")
  )();
  await (
    await next("driveRun")
  )(ABORTED);
  expect(await ending()).toBe("CANCELLED");
});

test("a run that is resumed while its workflow is being cancelled goes on", async () => {
  const { handle, next, ending } = await newWorkflow();
  await (
    await next("driveRun")
  )({ status: "waiting" });
  await handle.cancel();
  await (
    await next("cancelRun")
  )();
  const endLastTurn = await next("driveRun");
  await handle.signal("wake");
  await endLastTurn(ABORTED);
  await (
    await next("driveRun")
  )({ status: "waiting", wakeAt: 0 });
  await (
    await next("driveRun")
  )({ status: "done" });
  expect(await ending()).toBe("COMPLETED");
});

test("each queue and run has a workflow id of its own, of at most 255 bytes", async () => {
  const enqueue = vi.spyOn(WorkflowClient.prototype, "signalWithStart").mockResolvedValue(null);
  const runs = [
    ["a", "b/c"],
    ["a/b", "c"],
    ["a\\", "b/c"],
    ["a", "x".repeat(253)],
    ["a", "x".repeat(254)],
    ["a", "長".repeat(85)],
    ["q".repeat(200), "x".repeat(200)],
  ];
  for (const [taskQueue, runId] of runs) await clientOf(taskQueue).start("any", {}, { runId });
  expect(enqueue.mock.calls.map(([, { workflowId }]) => workflowId)).toEqual([
    "a/b/c",
    "a\\/b/c",
    "a\\\\/b/c",
    `a/${"x".repeat(253)}`,
    ...[4, 5, 6].map((at) => createHash("sha256").update(runs[at].join("/")).digest("hex")),
  ]);
});

/** What the SDK throws once it has given up on a call. */
const refusal = (code, details) =>
  new ServiceError("Failed", {
    cause: Object.assign(new Error(details), { code, details, metadata: {} }),
  });

test("a wake that is refused as one signal too many counts as delivered", async () => {
  const signal = vi
    .fn()
    .mockRejectedValue(refusal(3, "exceeded workflow execution limit for signal events"));
  vi.spyOn(WorkflowClient.prototype, "signalWithStart").mockImplementation(signal);
  vi.spyOn(WorkflowClient.prototype, "getHandle").mockReturnValue({ signal });
  const run = await clientOf("busy").start("any");
  await run.cancel();
  expect(signal).toHaveBeenCalledTimes(2);
  signal.mockRejectedValue(refusal(3, "something else"));
  await expect(run.cancel()).rejects.toThrow(ServiceError);
});

test("result() outlasts an outage, but not a refusal", async () => {
  const run = await clientOf(randomUUID()).start("any");
  vi.spyOn(WorkflowClient.prototype, "result")
    .mockRejectedValueOnce(refusal(7, "Request unauthorized."))
    .mockRejectedValueOnce(refusal(14, "No connection established"))
    .mockImplementationOnce(() => run.cancel());
  await expect(run.result()).rejects.toMatchObject({ cause: { code: 7 } });
  await expect(run.result()).rejects.toMatchObject({ name: "AbortError" });
});

test("closing the client rejects a pending result()", async () => {
  const client = temporalClient({ store: memoryStore(), address, taskQueue: randomUUID() });
  const run = await client.start("any");
  const result = run.result().catch((error) => error.message);
  // By the end of another call to Temporal, the wait is under way.
  await client.start("any");
  await client.close();
  expect(await result).toMatch(/client was closed while it waited/);
});

test("however many runs are resumed at once, few are locked at once", async () => {
  vi.spyOn(WorkflowClient.prototype, "signalWithStart").mockResolvedValue(null);
  vi.spyOn(WorkflowClient.prototype, "getHandle").mockReturnValue({ signal: async () => {} });
  const store = memoryStore();
  const starter = clientOf("many", store);
  const runs = await Promise.all(range(100).map(() => starter.start("any")));
  await Promise.all(runs.map((run) => run.cancel()));
  let [locked, most] = [0, 0];
  const client = clientOf("many", {
    ...store,
    async open(...args) {
      most = Math.max(most, ++locked);
      const lease = await store.open(...args);
      return { park: (waits) => lease.park(waits).finally(() => locked--) };
    },
  });
  await Promise.all(runs.map(({ runId }) => client.run(runId).resume()));
  expect([(await store.list({ status: "waiting" })).length, most]).toEqual([100, 16]);
});
