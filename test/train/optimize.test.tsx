import { Agent, Result, run, Step } from "june";
import { scriptedModel } from "june/testing";
import { Dataset, Evaluate, exact, Optimize } from "june/train";
import { expect, test } from "vitest";
import { z } from "zod";

const BINS = { jar: "glass", box: "paper", can: "metal", peel: "compost" };
const schema = z.object({ item: z.string(), bin: z.string() });
const rows = Object.entries(BINS).flatMap(([thing, bin]) =>
  Array.from({ length: 16 }, (_, n) => ({ item: `${thing} #${n}.`, bin })),
);

// It knows no bin but "paper": the rest it must read from a rule or an example in its instructions.
const sorter = () =>
  scriptedModel(({ instructions, prompt }) => {
    const [thing] = prompt.split(" ");
    const taught = new RegExp(
      `${thing} goes in (\\w+)|<input>\\n${thing} .*\\n</input>\\n<output>\\n(\\w+)`,
    ).exec(instructions);
    return taught?.[1] ?? taught?.[2] ?? "paper";
  });

// It knows no bin at all: it turns the first piece of feedback into a rule.
const teacher = () =>
  scriptedModel(({ prompt }) => {
    const [, old] = /<instructions>\n(.*)\n<\/instructions>/s.exec(prompt);
    const [, thing, bin] = /<input>\n(\w+) (?:(?!<input>).)*Expected "(\w+)"/s.exec(prompt);
    return `${old} A ${thing} goes in ${bin}.`;
  });

const render = ({ item }) => (
  <Step id="sort" prompt={item}>
    {({ text }) => <Result value={text} />}
  </Step>
);
const task = { render, scorers: { bin: exact(({ bin }) => bin) } };

async function optimize(props, options?, model = sorter()) {
  const search = (dataset) => (
    <Optimize
      id="search"
      dataset={dataset}
      {...task}
      instructions="Name the bin."
      prompt={({ item }) => item}
      budget={150}
      {...props}
    />
  );
  const { steps, snapshot } = await run(
    <Agent model={model}>
      <Dataset id="items" rows={rows} schema={schema}>
        {search}
      </Dataset>
    </Agent>,
    options,
  );
  return { ...steps.search, dataset: steps.items, calls: model.calls, snapshot };
}

async function heldOut({ test }, settings) {
  const { steps } = await run(
    <Agent model={sorter()} {...settings}>
      <Evaluate id="test" rows={test} {...task} />
    </Agent>,
  );
  return steps.test.mean;
}

const byExamples = { rewriter: false, answer: ({ bin }) => bin, maxExamples: 6 };

test.each([
  ["rewriting from feedback", (model) => ({ rewriter: { model }, maxExamples: 0 })],
  ["picking examples", () => byExamples],
  ["both", (model) => ({ ...byExamples, rewriter: { model } })],
])("%s raises the score on test rows that it never saw", async (_, propsWith) => {
  const rewriter = teacher();
  const { settings, improved, dataset, calls, budgetUsed } = await optimize(propsWith(rewriter));

  expect(improved).toBe(true);
  expect(await heldOut(dataset, { instructions: "Name the bin." })).toBeLessThan(0.5);
  expect(await heldOut(dataset, JSON.parse(JSON.stringify(settings)))).toBe(1);

  const seen = [...calls, ...rewriter.calls].map((call) => call.instructions + call.prompt);
  expect(dataset.test.filter(({ data }) => seen.join().includes(data.item))).toEqual([]);
  const taught = [
    ...calls.map((call) => call.instructions),
    ...rewriter.calls.map((call) => call.prompt),
  ];
  expect(dataset.validation.filter(({ data }) => taught.join().includes(data.item))).toEqual([]);
  expect(seen.length).toBeLessThanOrEqual(budgetUsed);
  expect(budgetUsed).toBeLessThanOrEqual(150);
});

test("the baseline stays unless it is beaten: a tie or a loss is not kept", async () => {
  const model = scriptedModel(({ index }) =>
    index === 0 ? "A box goes in glass." : `Try harder, take ${index}.`,
  );
  const result = await optimize({ rewriter: { model }, maxExamples: 0, budget: 70 });

  expect(result).toMatchObject({
    settings: { instructions: "Name the bin." },
    improved: false,
    score: result.baselineScore,
  });
  expect(result.candidates.slice(0, 2)).toMatchObject([
    { score: 0, kept: false },
    { score: result.baselineScore, kept: false },
  ]);
  expect(result.calls.length + model.calls.length).toBeLessThanOrEqual(70);
});

test("a baseline that cannot be scored has a null score, and no search follows", async () => {
  const result = await optimize({ ...byExamples, scorers: { bin: () => ({ score: null }) } });
  expect(result).toMatchObject({
    improved: false,
    score: null,
    baselineScore: null,
    candidates: [],
  });
  expect(result.budgetUsed).toBe(result.dataset.validation.length);
});

test("a candidate that cannot be scored has a null score, and is not kept", async () => {
  const model = scriptedModel(({ instructions }) =>
    instructions.includes("<example>") ? "?" : "paper",
  );
  const bin = (output) => ({ score: output === "?" ? null : 0 });
  const result = await optimize({ ...byExamples, scorers: { bin }, budget: 50 }, {}, model);
  expect(result).toMatchObject({ improved: false, score: 0 });
  expect(result.candidates[0]).toMatchObject({ score: null, kept: false });
});

test("without answers, examples are outputs that scored 1", async () => {
  const { candidates } = await optimize({ rewriter: false, budget: 50 });
  const examples = candidates.flatMap((candidate) => candidate.examples);
  expect(new Set(examples.map(({ prompt, answer }) => `${prompt.slice(0, 3)}: ${answer}`))).toEqual(
    new Set(["box: paper"]),
  );
});

test("a seed decides the search, and a larger budget goes on from where it stopped", async () => {
  const props = { ...byExamples, maxExamples: 2, budget: 60 };
  const short = await optimize({ ...props, budget: 35 });
  const long = await optimize(props);
  const resumed = await optimize(props, { snapshot: short.snapshot });

  expect(resumed.candidates).toEqual(long.candidates);
  expect(resumed.calls.length).toBe(long.calls.length - short.calls.length);
  expect(long.candidates.length).toBeGreaterThan(short.candidates.length);
  expect((await optimize({ ...props, budget: 35, seed: 1 })).candidates).not.toEqual(
    short.candidates,
  );
});

test.each([
  [{ budget: 5 }, /needs budget to be at least \d+/],
  [{ dataset: { train: [{ id: "a", split: "test" }] } }, "all of a <Dataset>'s train split"],
  [{ prompt: undefined }, "needs prompt"],
])("misuse %# is refused", async (props, message) => {
  await expect(optimize(props)).rejects.toThrow(message);
});
