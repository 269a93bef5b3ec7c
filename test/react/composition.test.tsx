import {
  Agent,
  Catch,
  generate,
  Parallel,
  Result,
  run,
  Scope,
  Sequence,
  Sleep,
  Step,
  useStep,
} from "june";
import { scriptedModel } from "june/testing";
import { lazy, useState } from "react";
import { describe, expect, test } from "vitest";
import { keepQuiet } from "../support/quiet";
import {
  delay,
  eventLog,
  manualSteps,
  nodesOf,
  OnMount,
  range,
  throwing,
  until,
  Use,
} from "../support/steps";

keepQuiet();

/** Work that notes the most that ran at once. */
function gauge() {
  let running = 0;
  const work = async () => {
    work.most = Math.max(work.most ?? 0, ++running);
    await delay(1);
    running--;
  };
  return work;
}

describe("<Agent>", () => {
  test("is inherited by steps and hooks, and overridden prop by prop", async () => {
    const model = scriptedModel(
      ({ instructions, options }) => `${instructions} ${options.temperature}`,
    );
    const Hook = () => useStep("hook", generate({ prompt: "p" })).text;
    const { steps } = await run(
      <Agent model={model} instructions="outer" temperature={1}>
        <Hook />
        <Agent instructions="inner" temperature={undefined}>
          <Step id="nested" prompt="p" />
          <Step id="own" prompt="p" temperature={0} />
        </Agent>
      </Agent>,
    );
    expect([steps.hook.text, steps.nested.text, steps.own.text]).toEqual([
      "outer 1",
      "inner 1",
      "inner 0",
    ]);
  });
});

describe("<Step>", () => {
  test("streams deltas, and renders its children only with the whole result", async () => {
    const log = eventLog();
    const seen = [];
    await run(
      <Step id="a" model={scriptedModel("one two three")} prompt="p" stream>
        {({ text }) => void seen.push(text)}
      </Step>,
      { onEvent: log.onEvent },
    );
    expect(log.events.map(({ text = "" }) => text).join("")).toBe("one two three");
    expect(new Set(seen)).toEqual(new Set(["one two three"]));
  });
});

describe("<Parallel>", () => {
  test("hooks in one boundary start together, but hold back other siblings", async () => {
    const steps = manualSteps();
    const model = scriptedModel("x");
    const handle = run(
      <>
        <Use id="a" work={steps.work} />
        <Step id="held" model={model} prompt="p" />
        <Use id="b" work={steps.work} />
      </>,
    );
    await steps.finish("b");
    expect([steps.started(), model.calls.length]).toEqual([["a", "b"], 0]);
    await steps.finish("a");
    expect(Object.keys((await handle).steps)).toEqual(["a", "b", "held"]);
  });

  test("caps the steps under it, together with every cap around it", async () => {
    const [inner, outer, all] = [gauge(), gauge(), gauge()];
    const items = (name, ...gauges) =>
      range(8).map((at) => (
        <Use key={at} id={`${name}-${at}`} work={() => Promise.all(gauges.map((g) => g()))} />
      ));
    await run(
      <Parallel>
        <Parallel concurrency={3}>
          <Parallel concurrency={2}>{items("inner", inner, outer, all)}</Parallel>
          {items("outer", outer, all)}
        </Parallel>
        {items("free", all)}
      </Parallel>,
      { concurrency: 5 },
    );
    expect([inner.most, outer.most, all.most]).toEqual([2, 3, 5]);
  });

  test("follows a change of its concurrency", async () => {
    const steps = manualSteps();
    let widen;
    function Widening() {
      const [concurrency, set] = useState(1);
      widen = () => set(undefined);
      return (
        <Parallel concurrency={concurrency}>
          {["a", "b", "c"].map((id) => (
            <Use key={id} id={id} work={steps.work} />
          ))}
        </Parallel>
      );
    }
    const handle = run(<Widening />);
    await steps.hasStarted("a");
    expect(steps.started()).toEqual(["a"]);
    widen();
    await steps.hasStarted("b", "c");
    handle.abort();
    await expect(handle).rejects.toThrow("aborted");
  });

  test("joins once everything under it has finished, with the results in tree order", async () => {
    const joins = [];
    const Later = lazy(() => delay(10, { default: () => <Use id="lazy" /> }));
    await run(
      <Parallel join={(steps) => void joins.push(Object.keys(steps))}>
        <Use id="slow" work={() => delay(15)}>
          <Use id="nested" />
        </Use>
        <Catch fallback={() => <Use id="instead" />}>
          <Use id="bad" work={throwing(new Error())} />
        </Catch>
        <Later />
        <Sequence>
          <Use id="first" />
          <Use id="second" />
        </Sequence>
        <Parallel join={() => <Use id="inner-join" />} />
      </Parallel>,
    );
    expect(joins).toEqual([["slow", "nested", "instead", "lazy", "first", "second", "inner-join"]]);
  });

  test.each([
    ["a step that comes", (changed) => changed && <Use id="late" />],
    ["a step that renders again", () => <Sleep id="late" ms={0} />],
  ])("a large join has %s while the results are gathered", async (_, render) => {
    const log = eventLog();
    let change;
    function Changing() {
      const [changed, set] = useState(false);
      change ??= () => set(true);
      return render(changed);
    }
    // Once the first step's result has been rendered, only the gathering reads its kind.
    let isRendered = false;
    const first = {
      key: () => ({ cacheKey: "" }),
      execute: () => 0,
      get kind() {
        if (isRendered) queueMicrotask(change);
        return "first";
      },
    };
    const Padding = () => range(5000).map((at) => <Scope key={at} id={`scope-${at}`} />);
    await run(
      <Parallel join={(steps) => <Use id={`join ${Object.keys(steps).join()}`} />}>
        <Use id="first" work={first}>
          <OnMount effect={() => (isRendered = true)} />
        </Use>
        <Padding />
        <Changing />
      </Parallel>,
      { onEvent: log.onEvent },
    );
    expect(log.ids("step.queued")).toEqual(["first", "late", "join first,late"]);
  });

  test("keeps tree order and running steps when a long list is reordered and grows", async () => {
    const log = eventLog();
    const ids = range(70).map((at) => `item-${at}`);
    const grown = ["new", ...ids.toReversed()];
    function Shuffled() {
      const [list, setList] = useState(ids);
      return (
        <Parallel join={(steps) => <Result value={Object.keys(steps)} />}>
          <Use id="trigger">
            <OnMount effect={() => setList(grown)} />
          </Use>
          {list.map((id) => (
            <Use
              key={id}
              id={id}
              work={() => until(() => log.ids("step.queued").includes("new"))}
            />
          ))}
        </Parallel>
      );
    }
    expect((await run(<Shuffled />, { onEvent: log.onEvent })).value).toEqual([
      "trigger",
      ...grown,
    ]);
    expect(log.ids("step.aborted")).toEqual([]);
  });
});

describe("<Sequence>", () => {
  test("renders a child once all under the one before has finished, effects' steps included", async () => {
    const log = eventLog();
    function Eventually() {
      const [ready, setReady] = useState(false);
      return ready ? (
        <Use id="by-effect" work={() => delay(3)} />
      ) : (
        <OnMount effect={() => setReady(true)} />
      );
    }
    await run(
      <Sequence>
        <Use id="a" work={() => delay(5)}>
          <Eventually />
        </Use>
        {null}
        <></>
        {range(40).map((at) => (
          <Use key={at} id={`item-${at}`} />
        ))}
      </Sequence>,
      { onEvent: log.onEvent },
    );
    const order = ["a", "by-effect", ...range(40).map((at) => `item-${at}`)];
    const moments = log.events.filter(({ type }) => /queued|finished/.test(type));
    expect(moments.map(({ id }) => id)).toEqual(order.flatMap((id) => [id, id]));
  });

  test("stops at a failure", async () => {
    const handle = run(
      <Sequence>
        <Use id="a" />
        <Use id="b" work={throwing("no")} />
        <Use id="c" />
      </Sequence>,
    );
    await expect(handle).rejects.toBe("no");
    expect(Object.keys(handle.snapshot().steps)).toEqual(["a"]);
  });

  test("goes on to children that are added later", async () => {
    function Growing() {
      const [count, setCount] = useState(1);
      const grow = <OnMount effect={() => setCount(Math.min(count + 1, 3))} />;
      return (
        <Sequence>
          {range(count).map((at) => (
            <Use key={at} id={`turn-${at}`}>
              {grow}
            </Use>
          ))}
        </Sequence>
      );
    }
    expect(Object.keys((await run(<Growing />)).steps)).toEqual(["turn-0", "turn-1", "turn-2"]);
  });
});

describe("<Result>", () => {
  test("gives the run its latest value, and undefined without one", async () => {
    function Changing() {
      const [value, setValue] = useState(1);
      return (
        <>
          <Result key={value} value={value} />
          <OnMount effect={() => setValue(2)} />
        </>
      );
    }
    expect((await run(<Changing />)).value).toBe(2);
    expect(await run(<></>)).toMatchObject({
      status: "done",
      value: undefined,
      steps: {},
      waiting: [],
    });
  });
});

test("the trace is the rendered tree as plain data, with pending hooks in it", async () => {
  const steps = manualSteps();
  const handle = run(
    <Agent model={scriptedModel("x")}>
      <Step id="a" prompt="p">
        <Parallel concurrency={1}>
          <Use id="b" work={steps.work} />
          <Use id="c" />
        </Parallel>
      </Step>
    </Agent>,
  );
  await steps.hasStarted("b");
  const trace = handle.trace();
  expect(nodesOf(trace).map(({ type, id, status }) => [type, id, status].join(" ").trim())).toEqual(
    ["Run", "Agent", "Step a done", "Parallel", "useStep b running", "useStep c queued"],
  );
  expect(JSON.parse(JSON.stringify(trace))).toStrictEqual(trace);
  await steps.finish("b");
  expect(nodesOf((await handle).trace).flatMap(({ status = [] }) => status)).toEqual([
    "done",
    "done",
    "done",
  ]);
});
