import { child, defineWorkflow, memoryStore, workflow } from "june/core";
import { expect, test } from "vitest";
import { startChildren } from "../../src/hosts/fleet/children.js";
import { embeddedFleet } from "../../src/hosts/worker/dispatcher.js";

test.each([
  [false, "waiting"],
  [true, "aborted"],
])("a child that is created late, with its parent cancelled: %s, is %s", async (cancel, status) => {
  const store = memoryStore();
  const fleet = embeddedFleet({ store });
  const inner = defineWorkflow("inner", async () => 1);
  const options = { store, runId: "parent", detachChildren: true };
  await workflow((ctx) => ctx.step("inner", child(inner)), options);
  const opened = await store.rows("parent", "waits");

  if (cancel) await fleet.cancel("parent");
  await startChildren(fleet, { runId: "parent", enqueue: async () => {} }, opened, async () => []);
  expect(await store.list()).toMatchObject([{ runId: "parent" }, { status }]);
});
