// One use of each part of June, for the tests that run it under other conditions and bundlers.
import {
  Agent,
  Catch,
  Component,
  createContext,
  Result,
  run,
  Step,
  UsageError,
  useContext,
  useEffect,
  useState,
  useStep,
  useWorkflow,
} from "june";
import { generate } from "june/ai";
import { length, lint, Write } from "june/copy";
import * as core from "june/core";
import { map } from "june/data";
import { knownPrices } from "june/prices";
import { checkResume, scriptedModel } from "june/testing";
import { Dataset, Evaluate, exact } from "june/train";
import { createClient, runDue } from "june/worker";
import { lazy, memo, Suspense, use, useMemo } from "react";
import { z } from "zod";

const Row = z.object({ answer: z.string() });
const Tone = createContext("none");
const promised = Promise.resolve("promised");

function Hooks() {
  const [state, setState] = useState("before");
  useEffect(() => setState("after"), []);
  const tone = useContext(Tone);
  const words = useMemo(() => [state, tone], [state, tone]);
  const all = [...words, use(promised)];
  return state === "after" && <Saved id="hooks" value={all} />;
}

function Saved({ id, value }) {
  useStep(id, () => value);
  return null;
}

const Lazy = lazy(async () => ({ default: memo(Hooks) }));

class Class extends Component {
  render() {
    return <Saved id="class" value="rendered" />;
  }
}

function Doubles() {
  const { ok } = useWorkflow("data", (ctx) =>
    map(ctx, "double", [1, 2], { key: String }, (ctx, n) => ctx.step("it", () => 2 * n)),
  );
  return <Saved id="doubles" value={[...ok.values()]} />;
}

function Everything() {
  return (
    <Agent model={scriptedModel("Yes.")}>
      <Tone value="plain">
        <Suspense>
          <Lazy />
        </Suspense>
      </Tone>
      <Class />
      <Doubles />
      <Catch fallback={(it) => <Saved id="caught" value={it instanceof core.UsageError} />}>
        <div />
      </Catch>
      <Write id="copy" brief="Agree." />
      <Dataset
        id="rows"
        rows={[{ answer: "Yes." }]}
        schema={Row}
        splits={{ validation: 0, test: 0 }}
      >
        {({ train }) => (
          <Evaluate
            id="train"
            rows={train}
            render={() => (
              <Step id="ask" prompt="Well?">
                {({ text }) => <Result value={text} />}
              </Step>
            )}
            scorers={{ same: exact(({ answer }) => answer) }}
          />
        )}
      </Dataset>
    </Agent>
  );
}

const Ask = core.defineWorkflow("ask", async (ctx) => {
  const { text } = await ctx.step("ask", generate({ model: scriptedModel("No."), prompt: "And?" }));
  return text;
});

function counted(unit) {
  try {
    return lint("a".repeat(161), [length({ max: 1, unit })]).length;
  } catch (error) {
    return error instanceof UsageError ? error.message : String(error);
  }
}

export async function probe(store) {
  const runId = crypto.randomUUID();
  // A price that names a listed model needs the catalogue.
  const budget = { prices: { ...knownPrices, mine: "openai/gpt-4o" } };
  const { steps } = await run(<Everything />, { store, runId, budget });
  const queued = await createClient({ store }).start(Ask, {});
  await runDue({ store, workflows: [Ask], maxMs: 20_000 });
  return {
    hooks: steps.hooks,
    class: steps.class,
    caught: steps.caught,
    data: steps.doubles,
    copy: steps.copy.text,
    train: steps.train.mean,
    worker: await queued.result(),
    testing: (await checkResume(<Class />)).interruptedAfter,
    sms: counted("sms"),
    x: counted("x"),
  };
}
