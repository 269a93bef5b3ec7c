import {
  Agent,
  Approval,
  approval,
  Catch,
  child,
  defineWorkflow,
  generate,
  LimitExceededError,
  Parallel,
  Result,
  Retry,
  run,
  Scope,
  Sequence,
  Sleep,
  Step,
  UsageError,
  useStep,
  useWorkflow,
} from "june";
import { workflow } from "june/core";
import { scriptedModel } from "june/testing";
import { Activity, Fragment, useEffect, useState } from "react";
import { expect, test, vi } from "vitest";
import { keepQuiet } from "../support/quiet";
import { delay, OnMount, range, Use } from "../support/steps";

keepQuiet();

const model = scriptedModel("x");
const Timed = () => useStep("a", approval(), { timeoutMs: 1 });
const Flow = () => useWorkflow("w", "not a function");

test.each([
  ["no id", <Step model={model} prompt="p" />, /<Step> needs an id.*undefined/],
  ["an empty id", <Use id="" />, /useStep needs an id/],
  ["a number as id", <Scope id={3} />, /<Scope> needs an id.*3/],
  [
    "a long id",
    <Scope id="s">
      <Use id={"x".repeat(1023)} />
    </Scope>,
    /1025 characters.*1024/,
  ],
  ["no model", <Step id="a" prompt="p" />, /"a".*model/],
  [
    "no prompt",
    <Agent model={model}>
      <Step id="a" />
    </Agent>,
    /"a".*prompt/,
  ],
  ["a promise as work", <Use id="a" work={Promise.resolve()} />, /"a" needs a function/],
  ["an object as cacheKey", <Use id="a" cacheKey={{}} />, /"a" must be a string.*keyOf/],
  [
    "a result that cannot be stored",
    <Use id="a" work={() => ({ list: [() => {}] })} />,
    /"a".*value\.list\[0\] is a function/,
  ],
  ["a concurrency of 0", <Parallel concurrency={0} />, /concurrency of <Parallel>.*0/],
  ["a concurrency of NaN", <Parallel concurrency={NaN} />, /concurrency of <Parallel>.*NaN/],
  [
    "an element as fallback",
    <Catch fallback={<Result value={1} />} />,
    /fallback of <Catch> must be a function/,
  ],
  ["a function as a child", <Sequence>{() => null}</Sequence>, /Only a step's children/],
  [
    "an async function as a step's children",
    <Step id="a" model={model} prompt="p">
      {async () => null}
    </Step>,
    /A promise was rendered.*Remove async/,
  ],
  ["an async map", <Parallel>{[1].map(async () => null)}</Parallel>, /A promise was rendered/],
  ["an HTML element", <div />, /cannot render "div"/],
  [
    "a hidden <Activity>",
    <Activity mode="hidden">
      <Use id="a" />
    </Activity>,
    /cannot hide an <Activity>/,
  ],
  ["a step's timeout on a wait", <Timed />, /"a" is a wait.*timeoutMs to approval/],
  ["no attempts", <Retry id="r" />, /attempts of retry "r"/],
  ["a near miss on <Retry>", <Retry id="r" attempts={2} wen={() => false} />, /"r".*"wen".*when/],
  ["a near miss on <Parallel>", <Parallel concurency={1} />, /"concurency".*concurrency/],
  ["a near miss on <Approval>", <Approval id="a" timeoutMS={1} />, /"a".*"timeoutMS".*timeoutMs/],
  ["a near miss on <Result>", <Result values={1} />, /"values".*value/],
  ["a sleep without a length", <Sleep id="s" />, /length of a sleep/],
  [
    "a request that cannot be stored",
    <Approval id="a" request={{ at: Symbol() }} />,
    /"a".*value\.at/,
  ],
  ["a scope without a function", <Flow />, /Scope "w" needs a function/],
  [
    "two results",
    <>
      <Result value={1} />
      <Result value={2} />
    </>,
    /Two <Result>s/,
  ],
  ["a component in place of an element", Flow, /run\(<Workflow \/>\)/],
])("%s is refused", async (_, element, message) => {
  const error = await run(element).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toMatch(message);
});

test("an async component is refused before what it awaits is repeated", async () => {
  async function Fetching() {
    await new Promise(() => {});
  }
  const Page = () => <Fetching />;
  await expect(run(<Page />)).rejects.toThrow("<Fetching> is async");
  // React's development build has a warning of its own.
  vi.mocked(console.error).mockClear();
});

test("a workflow function that returns an element is refused", async () => {
  await expect(workflow(async () => <Use id="a" />)).rejects.toThrow("returned an element");
});

test.each([
  ["a step", (ctx) => ctx.step("a", () => 1)],
  ["an async helper", (ctx) => (async () => ctx.step("a", () => 1))()],
])("a workflow function that isn't async, and returns %s, is told the fix", async (_, body) => {
  const parent = workflow((ctx) => ctx.step("c", child(defineWorkflow("w", body), {})));
  await expect(parent).rejects.toMatchObject({
    name: "UsageError",
    message: expect.stringMatching(/async/),
  });
  // React's development build has a warning of its own.
  vi.mocked(console.error).mockClear();
});

test.each([
  ["a hook", () => useStep("s", generate({ model, prompt: crypto.randomUUID() })).text],
  ["a function", () => useStep("s", () => 1, { cacheKey: crypto.randomUUID() })],
  [
    "a workflow",
    () =>
      useWorkflow("s", async (ctx) => ctx.step("a", () => 1, { cacheKey: crypto.randomUUID() }), {
        cacheKey: crypto.randomUUID(),
      }),
  ],
])("%s whose key is new in each render is a duplicate", async (name, Random) => {
  await expect(run(<Random />)).rejects.toMatchObject({ name: "DuplicateStepIdError" });
});

const Endless = () => <Endless />;
const EndlessPair = () => [<EndlessPair key="a" />, <EndlessPair key="b" />];
const EndlessScope = () => (
  <Sequence>
    <EndlessScope />
  </Sequence>
);

test.each([Endless, EndlessPair, EndlessScope])(
  "a component that renders itself without end is refused: %o",
  async (Component) => {
    const neighbour = run(<Use id="a" work={() => delay(5, "fine")} />);
    await expect(run(<Component />)).rejects.toBeInstanceOf(LimitExceededError);
    expect((await neighbour).steps).toEqual({ a: "fine" });
  },
);

test("a hook outside a run says so", () => {
  expect(() => useStep("a", () => 1)).toThrow(/useStep was used outside a June run/);
});

const wrappers = {
  Catch: (child) => (
    <Catch
      fallback={(error) => {
        throw error;
      }}
    >
      {child}
    </Catch>
  ),
  Parallel: (child, at) => (
    <Parallel>
      <Use id={`level-${at}`} />
      {child}
    </Parallel>
  ),
  Sequence: (child) => <Sequence>{child}</Sequence>,
  Retry: (child, at) => (
    <Retry id={`r-${at}`} attempts={1}>
      {child}
    </Retry>
  ),
  Agent: (child) => <Agent model={model}>{child}</Agent>,
  Step: (child, at) => (
    <Step id={`level-${at}`} model={model} prompt="p">
      {child}
    </Step>
  ),
};
const nested = (wrap, depth) =>
  Array.from({ length: depth }).reduce((child, _, at) => wrap(child, at), <Use id="core" />);

test.each(Object.keys(wrappers))("<%s> nests 200 deep, fresh and resumed", async (name) => {
  const { snapshot } = await run(nested(wrappers[name], 200));
  expect((await run(nested(wrappers[name], 200), { snapshot })).steps.core).toBe("core");
});

function Recursive({ left }) {
  return left === 0 ? (
    <Use id="core">
      <Result value="deep" />
      <OnMount effect={() => {}} />
    </Use>
  ) : (
    <Recursive left={left - 1} />
  );
}

test("a user's components nest as deep as React's stack safely allows", async () => {
  expect((await run(<Recursive left={2230} />)).value).toBe("deep");
});

test("200 levels leave room for siblings at each", async () => {
  const siblings = range(31).map((at) => <Fragment key={at} />);
  const wide = (inside) => (
    <Parallel>
      {siblings}
      {inside}
    </Parallel>
  );
  expect((await run(nested(wide, 200))).steps.core).toBe("core");
});

test("wherever the limit on depth falls, a run ends by itself", async () => {
  const Deep = ({ left }) =>
    left === 0 ? (
      <Parallel>
        <Parallel />
      </Parallel>
    ) : (
      <Deep left={left - 1} />
    );
  const endings = new Set();
  for (let left = 2222; left < 2245; left++) {
    endings.add(
      await run(<Deep left={left} />).then(
        ({ status }) => status,
        ({ name }) => name,
      ),
    );
  }
  expect([...endings]).toEqual(["done", "LimitExceededError"]);
});

test("a child workflow that is refused as it commits has its effects cleaned up", async () => {
  const cleanup = vi.fn();
  const Subscribes = () => void useEffect(() => cleanup, []);
  const inner = defineWorkflow("inner", () => (
    <Parallel>
      <Subscribes />
      <Use id="a">
        <Activity mode="hidden" />
      </Use>
    </Parallel>
  ));
  await run(
    <Catch fallback={() => null}>
      <Use id="child" work={child(inner)} />
    </Catch>,
  );
  expect(cleanup).toHaveBeenCalledOnce();
});

test.each([
  ["June's components", nested(wrappers.Parallel, 201)],
  ["a user's components", <Recursive left={20_000} />],
])("deeper nesting of %s fails that run alone", async (_, element) => {
  const other = run(
    <Use id="a" work={() => delay(50)}>
      <Use id="b" />
    </Use>,
  );
  await expect(run(element)).rejects.toThrow(LimitExceededError);
  expect((await other).steps.b).toBe("b");
});

test("a tree too deep to commit fails that run alone, if React renders it in one go", async ({
  onTestFinished,
}) => {
  const stoppedClock = vi.spyOn(performance, "now").mockReturnValue(performance.now());
  onTestFinished(() => stoppedClock.mockRestore());
  const cleanup = vi.fn();
  const Subscribes = () => void useEffect(() => cleanup, []);
  const tree = (
    <>
      <Subscribes />
      <Use id="a">
        <Recursive left={20_000} />
      </Use>
    </>
  );
  await expect(run(tree)).rejects.toThrow(LimitExceededError);
  expect(cleanup).toHaveBeenCalledOnce();
  expect((await run(<Use id="a" />)).steps).toEqual({ a: "a" });
});

test("an effect that sets state for ever fails its run", async () => {
  function Endless() {
    const [count, setCount] = useState(0);
    useEffect(() => setCount(count + 1));
  }
  await expect(run(<Endless />)).rejects.toMatchObject({
    name: "LimitExceededError",
    message: expect.stringMatching(/10000 times in a row.*effect that sets state/),
  });
  // React's development build has a warning of its own.
  vi.mocked(console.error).mockClear();
});
