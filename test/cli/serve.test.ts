import { expect, onTestFinished, test } from "vitest";
import { sqliteStore } from "../../src/adapters/store/sqlite.js";
import { createClient } from "../../src/hosts/worker/index.js";
import { inProcess } from "./in-process.js";

test("serve gives no address for a worker that does not start", async () => {
  const { june, folder } = inProcess(async () => 1);
  expect(await june("serve", `${folder}/flow.ts`, "--max-runs=0")).toMatchObject({
    code: 2,
    stdout: "",
  });
});

test("serve logs the end of each run once, whatever ended it", async () => {
  const {
    june,
    folder,
    store: path,
  } = inProcess(async (_, { how }) => {
    if (how === "throws") throw new Error("No.");
    return how === "unstorable" ? () => {} : 1;
  });
  const store = sqliteStore(path);
  onTestFinished(() => store.close());
  const client = createClient({ store });
  for (const how of ["fine", "throws", "unstorable"]) {
    await client.start("flow", { how }, { runId: how });
  }
  await client.start("other", {}, { runId: "unknown" });

  const served = june("serve", `${folder}/flow.ts`);
  await Promise.allSettled((await store.list()).map(({ runId }) => client.run(runId).result()));
  process.emit("SIGTERM");
  expect((await served).stderr.match(/^Run .*/gm).toSorted()).toEqual([
    "Run fine is done.",
    "Run throws failed: No.",
    expect.stringMatching(/^Run unknown failed: The worker has no workflow "other"/),
    expect.stringMatching(/^Run unstorable failed: The value of run/),
  ]);
});
