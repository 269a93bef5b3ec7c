import { join } from "node:path";
import { approval, workflow } from "june/core";
import { sqliteStore } from "june/store/sqlite";
import { expect, test } from "vitest";
import { project } from "../support/cli.js";
import { durableLocations, storeAt } from "../support/stores.js";

const WAITS = `
import { approval, receive } from "june/core";

export default async (ctx, { label }) => {
  const [first, second, size] = await Promise.all([
    ctx.step("first", approval({ label })),
    ctx.step("second", approval({ label })),
    ctx.step("size", receive({})),
  ]);
  return { label, first, second, size };
};`;

const LIST = `
export default async (ctx, { ids }) => {
  for (const id of ids) await ctx.step(id, () => { if (id === "bad") throw new Error(id); return new Date(0); });
};`;

test.each(durableLocations)(
  "a waiting run on %s goes on after approve, deny and send",
  async (_, newLocation) => {
    const { june } = project({ "flow.ts": WAITS, ".env": `JUNE_STORE=${await newLocation()}` });
    const runId = "release";

    const waiting = await june("run", "flow.ts", "--run-id", runId, "--props", '{"label":"v2"}');
    expect(waiting).toMatchObject({ code: 3, stdout: "" });
    expect(waiting.stderr).toContain(`june approve ${runId} first --token=`);
    expect((await june("runs")).stdout).toMatch(new RegExp(`^${runId} +waiting .* 3 waits$`, "m"));

    expect(await june("approve", runId)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("several"),
    });
    expect(await june("approve", runId, "frist")).toMatchObject({ code: 2 });
    await june("approve", runId, "first");
    await june("deny", runId, "--reason", "too soon");
    await june("send", runId, "size", "[3, 4]");

    const done = await june("resume", runId);
    expect([done.code, JSON.parse(done.stdout)]).toEqual([
      0,
      {
        label: "v2",
        first: { approved: true },
        second: { approved: false, reason: "too soon" },
        size: [3, 4],
      },
    ]);
    expect(await june("rm", runId)).toMatchObject({ code: 0 });
    expect((await june("runs")).stdout).not.toContain(runId);
  },
);

test("runs lists a page", async () => {
  const { json, folder } = project({});
  const store = storeAt(join(folder, ".june/runs.db"));
  for (const runId of ["a", "b", "c", "d"]) await (await store.open(runId)).release("done");
  expect(await json("runs", "--newest-first", "--after", "d", "--limit", "2")).toMatchObject([
    { runId: "c" },
    { runId: "b" },
  ]);
});

test("a fork and an imported run resume by themselves, and leave the original alone", async () => {
  const { june, json, write } = project({ "flow.ts": LIST });
  await june("run", "flow.ts", "--run-id", "r", "--props", '{"ids":["a","b"]}');

  await june("fork", "r", "copy");
  expect(await june("fork", "r", "copy")).toMatchObject({ code: 2 });
  await june("drop", "copy", "b");
  expect(await json("resume", "copy")).toMatchObject({ reused: ["a"], ran: ["b"] });

  write("r.json", (await june("export", "r")).stdout);
  await june("import", "r.json", "moved", "--store", "other.db");
  expect(await json("resume", "moved", "--store", "other.db")).toMatchObject({
    reused: ["a", "b"],
    steps: { a: "1970-01-01T00:00:00.000Z" },
  });
});

test("prune drops what a finished run no longer reaches, and nothing of an unfinished one", async () => {
  const { june, json } = project({ "flow.ts": LIST });
  const run = (...ids) =>
    june("run", "flow.ts", "--run-id", "r", "--props", JSON.stringify({ ids }));
  const saved = async () => Object.keys((await json("show", "r")).steps).sort();

  await run("a", "b");
  expect(await run("bad", "a", "b")).toMatchObject({ code: 1 });
  expect(await june("prune", "r")).toMatchObject({ code: 2 });
  expect(await saved()).toEqual(["a", "b"]);

  await run("b");
  expect(await june("prune", "r")).toMatchObject({ code: 0, stdout: "a\n" });
  expect(await saved()).toEqual(["b"]);
});

test("june resume is suggested only for a run that it can resume", async () => {
  const { june, folder } = project({ "flow.ts": WAITS, ".env": "JUNE_STORE=runs.db" });
  const store = sqliteStore(join(folder, "runs.db"));
  const ask = (ctx) => ctx.step("ok", approval("Refund?"));
  await workflow(ask, { store, runId: "ticket", input: { ticket: 7 } });
  await workflow(ask, { store, runId: "bare" });
  await workflow((ctx) => ctx.step("a", () => 1), {
    store,
    runId: "fleet",
    input: { workflow: "w", taskQueue: "q" },
  });
  await store.close();
  await june("run", "flow.ts", "--run-id", "own");

  expect((await june("approve", "own", "first")).stderr).toBe(
    "Approved first. Go on with: june resume own\n",
  );
  expect((await june("approve", "ticket")).stderr).toBe(
    "Approved ok. To go on, run its program again with this run id.\n",
  );
  expect((await june("drop", "fleet", "a")).stderr).toContain("from a client");
  expect((await june("resume", "ticket")).stderr).toContain("replaces the run's stored input");
  expect((await june("resume", "bare")).stderr).toMatch(/--run-id <run>"\.\n$/);
});

test("--prices-file is read, and repeated in the suggested resume", async () => {
  const { june } = project({
    "flow.ts": WAITS,
    "prices.json": '{ "m": { "inputPerMillion": 1, "outputPerMillion": 2 } }',
  });
  const flags = ["--budget-usd=1", "--prices-file=prices.json"];
  expect(await june("run", "flow.ts", "--run-id", "r", ...flags)).toMatchObject({
    code: 3,
    stderr: expect.stringContaining(`june resume r ${flags.join(" ")}`),
  });
  expect(await june("plan", "flow.ts", "--prices-file", "missing.json")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("missing.json"),
  });
});

test("dollars are at list prices, which the command says, unless it has a prices file", async () => {
  const { june } = project({
    "flow.ts": `
      import { generate } from "june/ai";
      import { scriptedModel } from "june/testing";
      const usage = { inputTokens: 100_000, outputTokens: 10_000 };
      const model = scriptedModel({ text: "Hi.", usage }, { provider: "openai", modelId: "gpt-5.4-mini" });
      export default async (ctx) => ctx.step("hello", generate({ model, prompt: "Hello." }));`,
    "other.json": '{ "m": { "inputPerMillion": 1, "outputPerMillion": 2 } }',
    "named.json": '{ "gpt-5.4-mini": "anthropic/claude-haiku-4-5" }',
  });
  const listed = /110,000 tokens \(\$0\.1200\).*\nDollars are at list prices/;
  expect((await june("run", "flow.ts", "--budget-usd=1")).stderr).toMatch(listed);
  expect((await june("plan", "flow.ts")).stderr).toMatch(listed);
  expect((await june("run", "flow.ts", "--prices-file=other.json")).stderr).toMatch(
    /110,000 tokens\n$/,
  );
  expect((await june("run", "flow.ts", "--prices-file=named.json")).stderr).toMatch(
    /\(\$0\.1500\)\n$/,
  );
});
