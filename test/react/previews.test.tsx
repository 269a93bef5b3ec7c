// A resume shows saved results in its first render. The run must hear of them all the same.
import { Approval, Catch, DuplicateStepIdError, Parallel, run, Step, useStep } from "june";
import { scriptedModel } from "june/testing";
import {
  StrictMode,
  Suspense,
  use,
  useDeferredValue,
  useEffect,
  useLayoutEffect,
  useState,
} from "react";
import { expect, test } from "vitest";
import { keepQuiet } from "../support/quiet";
import { delay, eventLog, nodeOf, range, Use } from "../support/steps";

keepQuiet();

/** Resumes `element` from a run in which each of `saved` finished. */
async function resume(saved, element, options) {
  const earlier = saved.map((id) => <Use key={id} id={id} />);
  const { snapshot } = await run(<Parallel>{earlier}</Parallel>);
  const log = eventLog();
  const outcome = await run(element, { snapshot, onEvent: log.onEvent, ...options });
  return { outcome, reused: log.ids("step.reused"), started: log.ids("step.started") };
}

const WithEffect = () => useEffect(() => {});
const step = (id, cacheKey) => useStep(id, () => id, { cacheKey });

test("a component whose steps are all saved renders once", async () => {
  const seen = [];
  const Both = () => void seen.push([step("a"), step("b")]);
  const { reused, outcome } = await resume(["a", "b"], <Both />);
  expect(seen).toEqual([["a", "b"]]);
  expect(reused).toEqual(["a", "b"]);
  expect(outcome.steps).toEqual({ a: "a", b: "b" });
});

test("the children of a saved step are mounted once, with one copy of its result", async () => {
  const seen = [];
  const Child = ({ result }) => useEffect(() => void seen.push(result), [result]);
  const element = (
    <Step id="a" model={scriptedModel("Hi")} prompt="Hello">
      {(result) => <Child result={result} />}
    </Step>
  );
  const { snapshot } = await run(element);
  const { steps } = await run(element, { snapshot });
  expect(seen).toHaveLength(2);
  expect(seen[1]).toBe(steps.a);
});

test.each([
  ["its branch", (it) => it],
  ["a Suspense of the user's", (it) => <Suspense>{it}</Suspense>],
  ["StrictMode", (it) => <StrictMode>{it}</StrictMode>],
])("a saved step counts though a later one suspends %s", async (_, wrap) => {
  function Gated() {
    step("a");
    useStep("wait", () => new Promise(() => {}), { timeoutMs: 20 });
  }
  const { reused } = await resume(["a"], <Catch fallback={() => null}>{wrap(<Gated />)}</Catch>);
  expect(reused).toEqual(["a"]);
});

test("a saved step is in the trace of a run that parks inside it", async () => {
  const { outcome } = await resume(
    ["a"],
    <Use id="a">
      <Approval id="ok" />
    </Use>,
  );
  expect(outcome.status).toBe("waiting");
  expect(nodeOf(outcome.trace, "a").status).toBe("done");
});

test("a saved step counts though its component then waits for a promise", async () => {
  const later = delay(10);
  const Waiting = () => (step("a"), use(later));
  expect((await resume(["a"], <Waiting />)).reused).toEqual(["a"]);
});

test("a saved step counts though its result makes its component throw", async () => {
  function Throwing() {
    throw new Error(step("a"));
  }
  const { reused, outcome } = await resume(
    ["a"],
    <Catch fallback={(error) => <Use id={`after-${error.message}`} />}>
      <Throwing />
    </Catch>,
  );
  expect(reused).toEqual(["a"]);
  expect(outcome.steps).toEqual({ a: "a", "after-a": "after-a" });
});

test.each([
  ["mounted", () => {}],
  ["suspended", () => step("b")],
])("a saved step that was only %s in passing leaves its id free", async (_, goOn) => {
  const Keyed = ({ cacheKey }) => void (step("a", cacheKey), goOn());
  function Changing() {
    const [cacheKey, setCacheKey] = useState("");
    useEffect(() => setCacheKey("new"), []);
    return (
      <Parallel>
        <Keyed cacheKey={cacheKey} />
      </Parallel>
    );
  }
  const { reused, started } = await resume(["a"], <Changing />);
  expect(reused).toEqual([]);
  expect(started[0]).toBe("a");
});

test("a saved step whose id another has taken is a duplicate", async () => {
  const both = (
    <Parallel>
      <Use id="a" cacheKey="new" />
      <Use id="a" />
    </Parallel>
  );
  await expect(resume(["a"], both)).rejects.toThrow(DuplicateStepIdError);
});

test("a render that had effects is done again before any of them runs", async () => {
  const log = [];
  function Logging() {
    const value = step("a");
    useLayoutEffect(() => (log.push(`mounted ${value}`), () => void log.push("unmounted")), []);
  }
  expect((await resume(["a"], <Logging />)).reused).toEqual(["a"]);
  expect(log).toEqual(["mounted a", "unmounted"]);
});

test("a saved step counts though its result fails the run", async () => {
  const log = eventLog();
  const { snapshot } = await run(<Use id="a" />);
  function Throwing() {
    throw new Error(step("a"));
  }
  await expect(run(<Throwing />, { snapshot, onEvent: log.onEvent })).rejects.toThrow("a");
  expect(log.ids("step.reused")).toEqual(["a"]);
});

test("a deferred value's first key doesn't reach a later step", async () => {
  function Deferred() {
    const cacheKey = useDeferredValue("new", "");
    const [first] = useState(useStep("a", () => "fresh", { cacheKey }));
    return <Use id={`after-${first}`} />;
  }
  const settle = (promise) =>
    promise.then(
      ({ started }) => started,
      ({ name }) => name,
    );
  const withEffect = (
    <>
      <Deferred />
      <WithEffect />
    </>
  );
  expect(await settle(resume(["a"], <Deferred />))).toEqual(
    await settle(resume(["a"], withEffect)),
  );
});

const Fails = () => useStep("fails", () => Promise.reject(new Error("no")), { final: true });

test.each([
  ["failure", <Fails />],
  ["timeout", <Approval id="fails" timeoutMs={1} />],
])("what rests on a saved step doesn't start beside a %s that is replayed", async (_, failing) => {
  const saga = (others) => (
    <Parallel>
      <Use id="a" work={() => delay(20)} />
      <Catch fallback={() => null}>
        {others}
        {failing}
      </Catch>
    </Parallel>
  );
  const { snapshot, failed } = await run(saga(null), { keepOpen: true });
  expect(Object.keys(failed)).toEqual(["fails"]);
  // So many that the failure reaches the machine in a later event than they do.
  const others = range(300).map((n) => (
    <Use key={n} id="a">
      <Parallel>
        <Use id={`later-${n}`} />
      </Parallel>
    </Use>
  ));
  const log = eventLog();
  await run(saga(others), { snapshot, onEvent: log.onEvent });
  expect(log.ids("step.started")).toEqual([]);
});
