import { Output } from "ai";
import { expect, test } from "vitest";
import { z } from "zod";
import { generate } from "../../src/index.js";
import { scriptedModel } from "../../src/kits/testing/index.js";
import { inProcess, json } from "./in-process.js";

const label = Output.object({ schema: z.object({ team: z.enum(["sales", "help"]) }) });

function labelling(output = label, reply = { output: { team: "sales" } }, options = {}) {
  const model = scriptedModel(reply);
  const state = { prompt: "Which team?" };
  const it = inProcess(async (ctx) => {
    const work = generate({ model, output: output ?? undefined, prompt: state.prompt });
    return ctx.step("label", work, options).then(
      ({ output }) => output,
      (error) => {
        if (error.name === "UsageError") throw error;
        return "failed";
      },
    );
  });
  const value = async (...flags) => (await json(it.run("--json", ...flags))).value;
  return { ...it, model, state, value };
}

test("a correction is kept until its key changes, and stays out of the cache", async () => {
  const { june, plan, value, model, state } = labelling();
  await value("--cache");
  await june("set", "r", "label", '{"team":"help"}');
  expect((await june("show", "r", "label")).stdout).toContain('"help"');
  expect([await value("--cache"), await value("--cache")]).toEqual([
    { team: "help" },
    { team: "help" },
  ]);
  expect(await value("--cache", "--run-id=other")).toEqual({ team: "sales" });
  expect(model.calls).toHaveLength(1);

  state.prompt = "Whose?";
  expect((await plan()).stdout).toContain("prompt changed, replaces a correction");
  expect(await value()).toEqual({ team: "sales" });
  expect(await json(june("export", "r", "--format=jsonl"))).toEqual({
    step: "label",
    result: { team: "sales" },
  });
});

test.each([{}, { final: true }])(
  "one that the schema refuses fails the step, and asks nothing: %j",
  async (options) => {
    const { june, run, value, model } = labelling(undefined, undefined, options);
    await run();
    await june("set", "r", "label", '{"team":"legal"}');
    const { code, stderr } = await run();
    expect(code).toBe(2);
    expect(stderr).toMatch(/correction of step "label" does not fit.*"sales"/s);
    await june("set", "r", "label", '{"team":"help"}');
    expect(await value()).toEqual({ team: "help" });
    expect(model.calls).toHaveLength(1);
  },
);

test.each([
  ["text", null, "Hi.", "Bye.", "Bye."],
  ["a list", Output.array({ element: z.number() }), { output: [1] }, [2, 3], [2, 3]],
  ["a choice", Output.choice({ options: ["a", "b"] }), { output: "a" }, "b", "b"],
  [
    "a transform",
    Output.object({ schema: z.object({ n: z.number().transform((n) => n * 2) }) }),
    { output: { n: 1 } },
    { n: 4 },
    { n: 8 },
  ],
  ["a reply that failed", label, "Not JSON.", { team: "help" }, { team: "help" }],
])("it corrects %s", async (_, output, reply, given, result) => {
  const { june, value, model } = labelling(output, reply);
  await value();
  await june("set", "r", "label", JSON.stringify(given));
  expect([await value(), await value()]).toEqual([result, result]);
  expect(model.calls).toHaveLength(1);
  expect((await json(june("show", "r", "--json"))).failed).toEqual({});
});

test("a function's correction, null included, outlasts its maxAgeMs but not a drop", async () => {
  const { june, run } = inProcess(async (ctx) => [await ctx.step("n", () => 1, { maxAgeMs: 0 })]);
  await run();
  await june("set", "r", "n", "null");
  expect((await json(run("--json"))).value).toEqual([null]);
  await june("drop", "r", "n");
  expect((await json(run("--json"))).value).toEqual([1]);
  expect(await june("set", "r", "m", "2")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"m"'),
  });
});
