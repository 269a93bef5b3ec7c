// A batch that June 0.2 submitted is collected by each later June.
import { workflow } from "june/core";
import { expect, test } from "vitest";
import { batched, BUDGET, recorder } from "../../../fixtures/june-0.2/workflows.js";
import { fixture, sqliteFixture } from "../../../support/june-0.2.js";

const snapshot = JSON.parse(fixture("batch.json"));
const { token } = Object.values(snapshot.pauses).find((it) => it.cacheKey === "\0batch").state
  .value;

test.each([
  ["a snapshot", () => ({ snapshot })],
  ["a SQLite file", () => ({ store: sqliteFixture(), runId: "batch" })],
])("%s of June 0.2 gets its batches' replies, and submits nothing", async (_, from) => {
  const { done, did } = recorder();
  const body = batched(did, ["a", "b", "c"], () => true, { "batch-2": [`${token}-0`] });
  const { value, usage } = await workflow(body, { ...from(), budget: BUDGET });
  expect(value).toEqual(["From batch-1.", "From batch-1.", "From batch-2."]);
  expect(done).toEqual(["collect batch-2"]);
  expect(usage.lifetime).toMatchObject({ requests: 3, inputTokens: 3, outputTokens: 12 });
});
