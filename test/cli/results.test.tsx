import { truncateSync } from "node:fs";
import { join } from "node:path";
import { Output } from "ai";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { z } from "zod";
import { sqliteStore } from "../../src/adapters/store/sqlite.js";
import { matches } from "../../src/core/data/pattern.js";
import { toCsv } from "../../src/hosts/cli/csv.js";
import { patternsOf } from "../../src/hosts/cli/patterns.js";
import { sideBySide } from "../../src/hosts/cli/view/side-by-side.js";
import { createClient } from "../../src/hosts/worker/index.js";
import { defineWorkflow, generate, Result, Step } from "../../src/index.js";
import { scriptedModel } from "../../src/kits/testing/index.js";
import { Evaluate } from "../../src/kits/train/index.js";
import { inProcess, json, suggested, upTo } from "./in-process.js";

const output = Output.object({ schema: z.object({ topic: z.string(), stars: z.number() }) });

/** The model's reply is its prompt, which `replyTo` gives. */
function rating(count, replyTo) {
  const model = scriptedModel(({ prompt }) => prompt);
  const ask = (ctx, n) => ctx.step(`rate-${n}`, generate({ model, output, prompt: replyTo(n) }));
  return inProcess(
    async (ctx) => void (await Promise.allSettled(upTo(count).map((n) => ask(ctx, n)))),
  );
}

test("diff and export give answers, and a failure in place of an older result", async () => {
  const replies = upTo(11).map((stars) => JSON.stringify({ topic: "=tea", stars }));
  const { june, run } = rating(11, (n) => replies[n]);
  await run();
  await june("fork", "r", "before");
  replies[2] = '{"topic":"=tea","stars":-1}';
  replies[10] = "Sorry.";
  await run();

  const { stdout } = await june("diff", "before", "r");
  expect(stdout).toMatch(/^rate-2\n {2}stars\n +2 +│ -1\n\nrate-10\n/);
  expect(stdout).toMatch(/^rate-\* +9 same, 2 changed +stars in 2, topic in 1, error in 1$/m);
  expect(await json(june("diff", "before", "r", "--steps=*-2", "--json"))).toMatchObject({
    same: 0,
    steps: [{ id: "rate-2", before: { result: { stars: 2 } }, after: { result: { stars: -1 } } }],
  });

  const rows = parse((await june("export", "r", "--format=csv")).stdout, { bom: true });
  expect([rows[0], rows[3], rows[11]]).toEqual([
    ["step", "result.topic", "result.stars", "error", "corrected"],
    ["rate-2", "'=tea", "-1", "", ""],
    ["rate-10", "", "", expect.stringContaining("could not parse"), ""],
  ]);
  expect((await june("export", "r", "--steps=rate-1")).stdout).toBe(
    '{"step":"rate-1","result":{"topic":"=tea","stars":1}}\n',
  );
  expect(await june("export", "r", "--steps=none-*")).toMatchObject({ code: 2 });
});

test("show has all of 100 caught failures, with their causes and raw replies", async () => {
  const { june, run } = rating(100, (n) => `Sorry, \u001b[2J${n}.`);
  const shown = await june(...suggested(await run(), "100 steps failed. See why with"));
  expect(shown.stdout.match(/caused by \w*JSONParseError/g)).toHaveLength(100);
  expect(shown.stdout).toContain("raw reply:\n  | Sorry, \\u001b[2J99.");
  expect((await june("show", "r")).stdout).toContain("100 failed steps");
  expect(Object.keys((await json(june("show", "r", "--json"))).failed)).toHaveLength(100);
});

test("a missed threshold shows its rows, and the failures behind it", async () => {
  const model = scriptedModel(({ prompt }) => (prompt === "0" ? "Yes." : new Error("Refused.")));
  const rows = upTo(12).map((n) => ({ id: `${n}`, data: { n } }));
  const render = ({ n }) => (
    <Step id="ask" model={model} prompt={`${n}`}>
      {({ text }) => <Result value={text} />}
    </Step>
  );
  const { june, run } = inProcess(() => (
    <Evaluate id="exam" rows={rows} render={render} scorers={{ any: () => 1 }} threshold={0.9} />
  ));
  const { stdout, stderr } = await run("--json");
  expect(JSON.parse(stdout).evaluation.rows).toHaveLength(12);
  expect(Object.keys(JSON.parse(stdout).failed)).toHaveLength(11);
  expect(stderr).toMatch(/The lowest of 12 rows.*\n +1 +0\.00 .*Refused/);
  expect(Object.keys((await json(june("show", "r", "--failed", "--json"))).failed)).toHaveLength(
    11,
  );
});

test("show has the failures that ended a run, too", async () => {
  const { june, run } = inProcess(async (ctx) => {
    await Promise.allSettled(
      upTo(3).map((n) =>
        ctx.step(`s-${n}`, () =>
          Promise.reject(Object.assign(new Error("No."), { text: `No ${n}.` })),
        ),
      ),
    );
    throw new Error("Too many.");
  });
  await run();
  const { error, failed } = await json(june("show", "r", "--failed", "--json"));
  expect([error.message, ...Object.values(failed).map(({ reply }) => reply)]).toEqual([
    "Too many.",
    "No 0.",
    "No 1.",
    "No 2.",
  ]);
});

test("drop takes patterns, but not for an id that exists, and no final step unless it is named", async () => {
  const { june, run } = inProcess(async (ctx) => {
    for (const id of ["a*", "a/1", "a/2", "b"]) {
      await ctx.step(id, () => id, { final: id === "a/2" });
    }
  });
  const left = async () => Object.keys((await json(june("show", "r", "--json"))).steps).toSorted();
  await run();
  expect(await june("drop", "r", "b", "c*")).toMatchObject({ code: 2 });
  await june("drop", "r", "a*");
  expect(await left()).toEqual(["a/1", "a/2", "b"]);
  expect((await june("drop", "r", "a*")).stderr).toContain("Kept 1 final step");
  expect(await left()).toEqual(["a/2", "b"]);
  await june("drop", "r", "*", "a/2");
  expect(await left()).toEqual([]);
});

test("prune --dry-run forgets nothing", async () => {
  const ids = ["old", "new"];
  const { june, run } = inProcess(async (ctx) => ctx.step(ids[0], () => 1));
  await run();
  ids.shift();
  await run();
  expect(await june("prune", "r", "--dry-run")).toMatchObject({
    stdout: "old\n",
    stderr: "Would drop 1 step.\n",
  });
  expect((await june("prune", "r")).stdout).toBe("old\n");
});

test("runs filters by status and tags, and gives the next page", async () => {
  const { june, run, store: path } = inProcess(async () => 1);
  await run();
  const store = sqliteStore(path);
  const ticket = defineWorkflow("ticket", async () => 1);
  for (const [runId, customer] of Object.entries({ a: "acme", b: "bolt", c: "acme" })) {
    await createClient({ store }).start(ticket, {}, { runId, tags: { customer, plan: "x=y" } });
  }
  await store.close();
  expect(await json(june("runs", "--status=done", "--json"))).toMatchObject([{ runId: "r" }]);
  const first = await june("runs", "--tag=customer=acme", "--tag=plan=x=y", "--limit=1");
  expect(first.stdout).toMatch(/\na +waiting .*customer=acme plan=x=y\n$/);
  expect(await json(june(...suggested(first, "Next page"), "--json"))).toMatchObject([
    { runId: "c" },
  ]);
  for (const slip of ["--status=ok", "--tag=acme"]) expect((await june("runs", slip)).code).toBe(2);
});

test("a file or a result that is too large is refused with its limit", async () => {
  const { june, run, write, folder } = inProcess(async () => 1);
  const file = join(folder, "large.json");
  write(
    "large.json",
    `{"version":1,"steps":{"a":{"cacheKey":"","value":"${"x".repeat(2 ** 26)}"}}}`,
  );
  expect((await june("import", file, "copy")).stderr).toMatch(/"a".* limit of 64 MB/);
  truncateSync(file, 600e6);
  expect((await june("import", file, "copy")).stderr).toContain("limit of 500 MB");
  expect((await run("--props-file", file)).stderr).toContain("limit of 64 MB");
});

test.each(["=1+1", " @SUM(A1)", "-x", "\tx", "＝1", "007", "1e5", "2026-01-02", "TRUE", "'quoted"])(
  "%j is marked as text in a CSV",
  (text) => expect(parse(toCsv([[text]]), { bom: true })).toEqual([[`'${text}`]]),
);

test("a CSV has other text as it is", () => {
  const row = ['a "b", c\nd', "3 apples", "日本語"];
  expect(parse(toCsv([[...row, [1], 2n ** 64n]]), { bom: true })).toEqual([
    [...row, "[1]", "'18446744073709551616"],
  ]);
});

test("a change at the end of a long text is what is shown, in columns that stay aligned", () => {
  const start = "日本語 ".repeat(500);
  const text = sideBySide("s", [{ field: "result", before: `${start}old`, after: `${start}new` }]);
  expect(text).toMatch(/old +│ .*new$/);
});

test.each([
  [(n) => [`read-docs/${n}.md`, `ask-docs/${n}.md`], ["read-docs/*", "ask-docs/*"]],
  [
    (n) => [`docs/${n % 2 ? "@" : ""}${n}/read`, `docs/${n}/a.md/ask`],
    ["docs/*/read", "docs/*/ask"],
  ],
  [
    (n) => [`check-tone-${n}`, `check-facts-${n}`, "report"],
    ["check-tone-*", "check-facts-*", "report"],
  ],
  [(n) => [`row${n}`, `${n}.txt`], ["row*", "*"]],
])("ids are grouped by their jobs: %#", (idsOf, patterns) => {
  const ids = upTo(30).flatMap(idsOf);
  const patternOf = patternsOf(ids);
  expect([...new Set(ids.map(patternOf))]).toEqual(patterns);
  expect(ids.filter((id) => !matches(patternOf(id), id))).toEqual([]);
});

test("only * is special in a pattern", () => {
  expect([matches("a.*[x]", "a.b/c[x]"), matches("a.*", "ab"), matches("ab*bc", "abc")]).toEqual([
    true,
    false,
    false,
  ]);
});
