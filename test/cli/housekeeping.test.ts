import { expect, test, vi } from "vitest";
import { sqliteStore } from "../../src/adapters/store/sqlite.js";
import { approval, workflow } from "../../src/core/index.js";
import * as removal from "../../src/core/store/remove.js";
import { generate } from "../../src/index.js";
import { map } from "../../src/kits/data/index.js";
import { scriptedModel } from "../../src/kits/testing/index.js";
import { inProcess, json, suggested, upTo } from "./in-process.js";

/** Asks about each of `state.docs`. The one named "bad" always fails. */
function pipeline(docs) {
  const model = scriptedModel(({ prompt }) => {
    if (prompt === "bad") throw new Error("No.");
    return "Fine.";
  });
  const state = { docs };
  const it = inProcess(async (ctx) => {
    await map(ctx, "docs", state.docs, { key: String, maxFailures: 1 }, (ctx, doc) =>
      ctx.step("ask", generate({ model, prompt: `${doc}` })),
    );
  });
  return { ...it, model, state };
}

test("a pruned step that comes back is found in the cache", async () => {
  const { june, run, model, state } = pipeline(["a", "b"]);
  await run("--cache");
  state.docs = ["a"];
  await run("--cache");
  expect((await june("prune", "r")).stdout).toBe("docs/b/ask\n");
  expect(await json(june("runs", "--json"))).toMatchObject([{ status: "done" }]);
  state.docs = ["a", "b"];
  expect((await json(run("--cache", "--json"))).cached).toEqual(["docs/b/ask"]);
  expect(model.calls).toHaveLength(2);
});

test("prune names the step that holds it up, and the flag that gets past a failure", async () => {
  const { june, run, state } = pipeline(["a", "b", "bad"]);
  await run();
  state.docs = ["a", "bad"];
  await run();
  const refused = await june("prune", "r");
  expect(refused.code).toBe(2);
  expect(refused.stderr).toContain('"docs/bad/ask" (failed before)');
  expect((await june(...suggested(refused, "failed"))).stdout).toBe("docs/b/ask\n");

  state.docs = ["a", "c", "bad"];
  expect((await june("prune", "r", "--keep-failures")).stderr).toContain('"docs/c/ask" (new)');
});

test("rm --max-age deletes the command's runs that ended that long ago, and no others", async () => {
  const { june, run, store: path } = pipeline(["a"]);
  const left = async () => (await json(june("runs", "--json"))).map(({ runId }) => runId);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 3 * 86_400_000 });
  await run().finally(() => vi.useRealTimers());
  await june("fork", "r", "unfinished");
  await run("--run-id=recent");

  expect(await june("rm")).toMatchObject({ code: 2 });
  expect(await june("rm", "recent", "--max-age=1d")).toMatchObject({ code: 2 });
  expect((await june("rm", "--max-age=4d")).stderr).toContain("No run");
  expect((await june("rm", "--max-age=2d")).stderr).toBe("Deleted r.\n");
  expect(await left()).toEqual(["unfinished", "recent"]);

  const store = sqliteStore(path);
  await workflow(async () => 1, { store, runId: "a program's" });
  await store.close();
  await june("rm", "--max-age=0");
  expect(await left()).toEqual(["unfinished", "a program's"]);
});

test.each(["waiting", "running"])(
  "rm --max-age spares a run that has become %s since the runs were listed",
  async (status) => {
    const { june, run, store: path } = pipeline(["a"]);
    for (const runId of ["first", "resumed", "last"]) await run(`--run-id=${runId}`);
    const store = sqliteStore(path);
    let lease;
    const spy = vi.spyOn(removal, "removeRun").mockImplementationOnce(async (...given) => {
      lease = await store.open("resumed");
      if (status === "waiting") await lease.release(status);
      return removal.removeRun(...given);
    });
    const result = await june("rm", "--max-age=0").finally(() => spy.mockRestore());
    const left = await store.list();
    await lease.release("done");
    await store.close();
    expect(result).toMatchObject({ code: 0, stderr: "Deleted first.\nDeleted last.\n" });
    expect(left).toMatchObject([{ runId: "resumed", status }]);
  },
);

test("a log lists only the first of the reused steps, and every other step", async () => {
  const { run, state } = pipeline(upTo(50));
  await run();
  state.docs = upTo(80);
  const { stderr } = await run();
  expect(stderr.match(/^reused /gm)).toHaveLength(20);
  expect(stderr.match(/^ran /gm)).toHaveLength(30);
  expect(stderr.match(/not listed/g)).toHaveLength(1);
  expect(stderr).toContain("30 ran, 50 reused");
});

test("prune is no start of the run, and leaves no row of an approval that it forgets", async () => {
  const ids = ["old"];
  const {
    june,
    run,
    store: path,
  } = inProcess(async (ctx) => {
    for (const id of ids) await ctx.step(id, approval());
  });
  await run();
  await june("approve", "r", "old");
  await run();
  ids.pop();
  await run();
  const store = sqliteStore(path);
  const before = await store.peek("r", ["steps", "waits"]);
  expect(before.rows.map(({ table }) => table)).toEqual(["steps", "waits"]);
  await june("prune", "r");
  expect(await store.peek("r", ["steps", "waits"])).toEqual({ ...before, rows: [] });
  await store.close();
});
