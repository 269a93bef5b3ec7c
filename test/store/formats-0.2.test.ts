// What June 0.2 stored stays readable.
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { inProcess } from "../cli/in-process.js";
import { INPUT } from "../fixtures/june-0.2/workflows.js";
import {
  expectReportToResume,
  fixture,
  sqliteFixture,
  storedRunTests,
} from "../support/june-0.2.js";
import { storeAt } from "../support/stores.js";

describe("in a SQLite file of June 0.2", () => storedRunTests(sqliteFixture));

test.each(["report", "batch"])("that file has all of the run %s", async (runId) => {
  const { input: _, ...snapshot } = JSON.parse(fixture(`${runId}.json`));
  expect(await sqliteFixture().snapshot(runId)).toEqual(snapshot);
});

test("a snapshot of June 0.2 resumes", async () => {
  await expectReportToResume({ snapshot: JSON.parse(fixture("report.json")) });
});

test("an export of June 0.2 is imported with its input, and resumes", async () => {
  const { june, store: file } = inProcess(undefined);
  const exported = fileURLToPath(new URL("../fixtures/june-0.2/report.json", import.meta.url));
  expect((await june("import", exported, "again")).code).toBe(0);
  const store = storeAt(file);
  expect(await store.list()).toMatchObject([{ runId: "again", input: INPUT }]);
  await expectReportToResume({ store, runId: "again" });
});
