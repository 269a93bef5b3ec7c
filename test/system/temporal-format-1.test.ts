// Workflows that are in flight on Temporal go on under each later June.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client, Connection } from "@temporalio/client";
import { DefaultLogger, Runtime, Worker } from "@temporalio/worker";
import { temporalClient, temporalWorker } from "june/temporal";
import Database from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { workflowsFor } from "../fixtures/format-1-fleet/workflows.js";
import { ROOT } from "../support/cli.js";
import { newSqliteFile, storeAt } from "../support/stores.js";

const address = process.env.JUNE_TEST_TEMPORAL_ADDRESS;
const fixture = (name) => readFileSync(join(ROOT, "test/fixtures/format-1-fleet", name), "utf8");

Runtime.install({ logger: new DefaultLogger("ERROR") });

test("the histories of format 1 replay", async () => {
  const ids = ["parked", "done", "failed", "cancelled"];
  const histories = ids.map((id) => ({
    workflowId: id,
    history: JSON.parse(fixture(`${id}.json`)),
  }));
  const workflowsPath = join(ROOT, "dist/hosts/temporal/workflow.js");
  const replayed = [];
  for await (const { workflowId, error } of Worker.runReplayHistories(
    { workflowsPath },
    histories,
  )) {
    replayed.push(error ?? workflowId);
  }
  expect(replayed).toEqual(ids);
});

test("a parent and its child of format 1 go on, and nothing runs again", async () => {
  if (!address) throw new Error("This test needs Temporal: run it with npm run test:system.");
  const file = newSqliteFile();
  const db = new Database(file);
  db.exec(fixture("sqlite.sql"));
  db.close();
  const options = { store: storeAt(file), address, taskQueue: "format-1" };

  // Temporal takes no history from outside, so these stand in for the two that were open.
  const temporal = new Client({ connection: await Connection.connect({ address }) });
  for (const { runId } of await options.store.list({ status: "waiting" })) {
    await temporal.workflow.start("juneRun", {
      workflowId: `format-1/${runId}`,
      taskQueue: "format-1",
      args: [{ runId, takeoverMs: 10_000, parked: true }],
    });
  }

  const did = [];
  const workflows = workflowsFor((what) => void did.push(what));
  const [worker, client] = [
    await temporalWorker({ ...options, workflows }),
    temporalClient(options),
  ];
  onTestFinished(() => Promise.all([worker.stop(), client.close(), temporal.connection.close()]));
  await client.run("parked").answer("review/consent", { approved: true });
  expect(await client.run("parked").result()).toBe("Elm Street");
  expect(await client.run("done").result()).toBe("Elm Street");
  expect(did).toEqual(["ship parked"]);
});
