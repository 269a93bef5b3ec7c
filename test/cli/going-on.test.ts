import { expect, onTestFinished, test, vi } from "vitest";
import { Progress } from "../../src/hosts/cli/view/progress.js";
import { approval, generate } from "../../src/index.js";
import { scriptedModel } from "../../src/kits/testing/index.js";
import { inProcess, json, suggested, upTo } from "./in-process.js";

function asking(count) {
  const models = ["gpt-5.4-mini", "gpt-5.4"].map((modelId) =>
    scriptedModel("word ".repeat(40), { provider: "openai", modelId }),
  );
  const state = { count, model: 0 };
  const it = inProcess(async (ctx) => {
    const ask = (n) =>
      generate({
        model: models[state.model],
        prompt: "text ".repeat(200 + 20 * n),
        maxOutputTokens: 100,
      });
    await Promise.all(upTo(state.count).map((n) => ctx.step(`ask-${n}`, ask(n))));
    return "Done.";
  });
  return { ...it, state };
}

test("a plan groups its steps, and prices new ones and another model as the run then does", async () => {
  const { run, plan, state } = asking(30);
  expect((await plan()).stderr).toMatch(/30 to run, for about .*\$.*\nThat guesses/);
  await run();
  state.count = 60;
  expect((await plan()).stdout).toMatch(
    /^reuse +ask-\* +30 steps\nrun +ask-\* +30 steps +new +about [\d,]+ tokens \(\$[\d.]+\)\n$/,
  );
  expect((await plan("--all")).stdout.split("\n")).toHaveLength(61);
  for (const model of [0, 1]) {
    state.model = model;
    const { expected, ...fields } = await json(plan("--json"));
    expect(Object.keys(fields)).toEqual(
      expect.arrayContaining([
        "reused",
        "cached",
        "edited",
        "run",
        "waiting",
        "unreached",
        "usage",
      ]),
    );
    expect(expected.guessed).toEqual([]);
    expect(expected.total.usd / (await json(run("--json"))).usage.spent.total.usd).toBeCloseTo(
      1,
      1,
    );
  }
});

test.each(["--budget-tokens=10", "--budget-usd=0.001"])(
  "the line after %s is spent makes progress",
  async (budget) => {
    const { june, run } = asking(5);
    const finished = async () =>
      Object.keys((await json(june("show", "r", "--json"))).steps).length;
    const words = suggested(await run(budget, "--concurrency=2"), "a larger budget");
    const before = await finished();
    expect(words).toContain("--concurrency=2");
    await june(...words);
    expect(await finished()).toBeGreaterThan(before);
  },
);

/** Asks for approval of how a step went, which fails the first time only. */
async function awaitingApproval(...flags) {
  let tries = 0;
  const it = inProcess(async (ctx) => {
    const flaky = () => (tries++ ? "fetched" : Promise.reject(new Error("Down.")));
    const news = await ctx.step("fetch", flaky).catch(() => "missing");
    return (await ctx.step("ok", approval(news))).approved;
  });
  await it.run(...flags);
  return { ...it, approved: await it.june("approve", "r") };
}

test("a resume says that an approval is void", async () => {
  const { june, approved } = await awaitingApproval();
  const { code, stderr } = await june(...suggested(approved, "Go on with"));
  expect(code).toBe(3);
  expect(stderr).toMatch(/decision on ok is void.*--keep-failures/);
});

test("approve says how to keep it, with the run's flags, and a plan knows that it is answered", async () => {
  const { june, plan, approved } = await awaitingApproval("--cache", "--budget-usd=5");
  const words = suggested(approved, "To keep it");
  expect(words).toEqual(["resume", "r", "--cache", "--budget-usd=5", "--keep-failures"]);
  expect((await plan("--keep-failures")).stdout).toMatch(/^run +ok +answered$/m);
  const resumed = await june(...words);
  expect(resumed).toMatchObject({ code: 0, stdout: "true\n" });
  expect(resumed.stderr).not.toContain("void");
});

test("a plan reports a cache that it cannot read", async () => {
  const { plan, write, folder } = asking(2);
  write("cache.db", "This is no database. ".repeat(100));
  const { stdout, stderr } = await plan(`--cache=${folder}/cache.db`, "--json");
  expect(JSON.parse(stdout).cacheFailures).not.toEqual([]);
  expect(stderr.match(/the cache failed/g)).toHaveLength(1);
});

test("--quiet prints the result alone", async () => {
  expect(await asking(2).run("--quiet")).toEqual({ code: 0, stdout: "Done.\n", stderr: "" });
});

test("progress has the dollars so far and the time left", () => {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const progress = new Progress("r");
  for (const n of upTo(100)) progress.record({ type: "step.queued", id: `${n}`, at: 0 });
  expect(progress.status()).not.toMatch(/\$|left/);
  vi.setSystemTime(10_000);
  const usage = { requests: 1, inputTokens: 1, outputTokens: 1, usd: 0.1 };
  for (const n of upTo(20)) progress.record({ type: "step.finished", id: `${n}`, at: 0, usage });
  expect(progress.status()).toMatch(/\$2\.00 · about 40\.0 s left$/);
});
