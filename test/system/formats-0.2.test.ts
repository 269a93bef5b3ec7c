// What June 0.2 left in Postgres and on Temporal goes on under each later June.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DefaultLogger, Runtime, Worker } from "@temporalio/worker";
import { describe, expect, test } from "vitest";
import { ROOT } from "../support/cli.js";
import { fixture, storedRunTests } from "../support/june-0.2.js";
import { newPostgresDatabase, sql, storeAt } from "../support/stores.js";

Runtime.install({ logger: new DefaultLogger("ERROR") });

describe("in a Postgres database of June 0.2", () =>
  storedRunTests(async () => {
    const url = await newPostgresDatabase();
    await sql(url, fixture("postgres.sql"));
    return storeAt(url);
  }));

test("the Temporal histories of June 0.2 replay", async () => {
  const ids = ["parked", "done", "tick"];
  const histories = ids.map((id) => ({
    workflowId: id,
    history: JSON.parse(
      readFileSync(join(ROOT, `test/fixtures/june-0.2-fleet/${id}.json`), "utf8"),
    ),
  }));
  const workflowsPath = join(ROOT, "dist/hosts/temporal/workflow.js");
  const results = Worker.runReplayHistories({ workflowsPath }, histories);
  const replayed = [];
  for await (const { workflowId, error } of results) replayed.push(error ?? workflowId);
  expect(replayed).toEqual(ids);
});
