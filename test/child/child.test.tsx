import {
  Agent,
  Approval,
  approval,
  Catch,
  child,
  defineWorkflow,
  memoryStore,
  plan,
  receive,
  Result,
  run,
  sleep,
  useStep,
} from "june";
import { defineWorkflow as defineFunction, workflow } from "june/core";
import { describe, expect, test } from "vitest";
import { eventLog, flaky, manualSteps, nodeOf, throwing, Use } from "../support/steps.js";

const Double = defineWorkflow("double", function Doubling({ n }) {
  return <Result value={useStep("twice", () => n * 2)} />;
});
const Sign = defineWorkflow("sign", async (ctx, { paper }) => {
  const { approved } = await ctx.step("signature", approval(paper));
  return approved ? `signed ${paper}` : "refused";
});

describe("a child in one process", () => {
  test("is a component or a function, under a component or a function", async () => {
    const Add = defineWorkflow("add", (ctx, { n }) => ctx.step("plus", () => n + 1));
    const Both = defineWorkflow("both", function Pair({ n }) {
      return (
        <Result value={[useStep("a", child(Double, { n })), useStep("b", child(Add, { n }))]} />
      );
    });
    const { value, steps, trace } = await workflow(
      (ctx) => ctx.step("top", child(Both, { n: 5 })),
      {
        concurrency: 1,
      },
    );
    expect(value).toEqual([10, 6]);
    expect(steps).toEqual({
      top: [10, 6],
      "top/a": 10,
      "top/a/twice": 10,
      "top/b": 6,
      "top/b/plus": 6,
    });
    expect(nodeOf(nodeOf(trace, "top/a"), "top/a/twice").status).toBe("done");
  });

  test("finishes while its parent's other steps run", async () => {
    const manual = manualSteps();
    const { value } = await workflow(async (ctx) => {
      const slow = ctx.step("slow", manual.work);
      await manual.finish("slow", await ctx.step("c", child(Double, { n: 2 })));
      return slow;
    });
    expect(value).toBe(4);
  });

  test("reuses its steps, but not after a change to its props or to a step", async () => {
    const calls = [];
    const start = (n, cacheKey, snapshot?) => {
      const Echo = defineFunction("echo", (ctx, props) =>
        ctx.step("say", () => calls.push(props.n) && `${props.n}${cacheKey}`, { cacheKey }),
      );
      return workflow((ctx) => ctx.step("c", child(Echo, { n })), { snapshot });
    };
    const { snapshot } = await start(1, "a");
    expect((await start(1, "a", snapshot)).value).toBe("1a");
    expect(calls).toEqual([1]);
    expect((await start(2, "a", snapshot)).value).toBe("2a");
    expect((await start(1, "b", snapshot)).value).toBe("1b");
  });

  test("is seen through by a plan", async () => {
    const planned = await plan(<Use id="c" work={child(Double, { n: 1 })} />);
    expect(planned.run).toEqual([{ id: "c/twice", reason: "new" }]);
  });

  test("parks its parent, which shows its waits and takes the answers", async () => {
    const options = { store: memoryStore(), runId: "lease" };
    const Gate = defineWorkflow("gate", () => (
      <Approval id="open" request="gate">
        {<Result value="in" />}
      </Approval>
    ));
    const body = (ctx) =>
      Promise.all([ctx.step("a", child(Sign, { paper: "lease" })), ctx.step("b", child(Gate))]);
    const { waiting } = await workflow(body, options);
    expect(waiting.map(({ id }) => id).sort()).toEqual(["a/signature", "b/open"]);
    for (const { id } of waiting) await options.store.answer("lease", id, { approved: true });
    expect((await workflow(body, options)).value).toEqual(["signed lease", "in"]);
  });

  test("is aborted with its step", async () => {
    const manual = manualSteps();
    const Slow = defineWorkflow("slow", () => <Use id="work" work={manual.work} />);
    const { value } = await workflow((ctx) =>
      Promise.race([
        ctx.step("c", child(Slow)),
        ctx.step("quick", () => manual.hasStarted("c/work").then(() => "won")),
      ]),
    );
    expect([value, manual.aborted()]).toEqual(["won", ["c/work"]]);
  });

  test("fails its step, and a retry repeats only what failed", async () => {
    const [first, second] = [flaky(0), flaky(1)];
    const Two = defineWorkflow("two", () => (
      <Use id="first" work={first}>
        <Use id="second" work={second}>
          {(value) => <Result value={value} />}
        </Use>
      </Use>
    ));
    const { value } = await workflow((ctx) =>
      ctx.retry("again", (ctx) => ctx.step("c", child(Two)), { attempts: 2, delayMs: 0 }),
    );
    expect([value, first.calls, second.calls]).toEqual(["ok", 1, 2]);
  });

  test("catches its own failures, and keeps its own retries apart from its sibling's", async () => {
    const Careful = defineWorkflow("careful", () => (
      <Catch fallback={() => <Result value="caught" />}>
        <Use id="bad" work={throwing(new Error("no"))} />
      </Catch>
    ));
    const works = { a: flaky(1, "a"), b: flaky(1, "b") };
    const Patient = defineWorkflow("patient", async (ctx, { name }) =>
      ctx.retry("again", (ctx) => ctx.step("try", works[name]), { attempts: 2, delayMs: 1 }),
    );
    const { value } = await workflow((ctx) =>
      Promise.all([
        ctx.step("c", child(Careful)),
        ...["a", "b"].map((name) => ctx.step(name, child(Patient, { name }))),
      ]),
    );
    expect(value).toEqual(["caught", "a", "b"]);
  });

  test("says what is wrong with a workflow, its props, its result or its depth", async () => {
    const step = (work) => workflow((ctx) => ctx.step("c", work));
    expect(() => child("double")).toThrow(/needs a named workflow.*defineWorkflow/);
    expect(() => defineWorkflow("", () => null)).toThrow(/needs a name/);
    expect(() => defineWorkflow("x", <Agent />)).toThrow(/"x" needs a function/);
    await expect(step(child(Double, { n: () => 1 }))).rejects.toThrow(
      /props of step "c".*value\.n/,
    );
    await expect(step(child(defineFunction("f", () => () => 1)))).rejects.toThrow(
      /result of step "c"/,
    );
    const Endless = defineFunction("endless", (ctx) =>
      ctx.step("deeper".repeat(9), child(Endless)),
    );
    await expect(step(child(Endless))).rejects.toThrow(/the limit is 1024/);
  });
});

describe("a detached child", () => {
  const body = (ctx) => ctx.step("c", child(Sign, { paper: "deed" }));
  const runIdOf = ({ id }) => id.split("#")[0];

  async function parked(parent = body) {
    const options = { store: memoryStore(), runId: "parent", detachChildren: true };
    const onApproval = () => expect.unreachable();
    const { waiting } = await workflow(parent, { ...options, onApproval });
    return { options, store: options.store, wait: waiting[0] };
  }

  test("is a wait, whose answer is saved as the step's result", async () => {
    const { options, store, wait } = await parked();
    expect(wait).toMatchObject({
      kind: "child",
      stepId: "c",
      request: { workflow: "sign", props: { paper: "deed" } },
    });
    await expect(store.answer("parent", wait.id, { approved: true })).rejects.toThrow(
      /answers this wait itself/,
    );
    await store.answer("parent", wait.id, { status: "done", value: "signed elsewhere" });
    // Whoever resumes the run from here on must not run the child again.
    const anywhere = { ...options, detachChildren: false };
    expect((await workflow(body, anywhere)).value).toBe("signed elsewhere");
    const log = eventLog();
    await workflow(body, { ...anywhere, onEvent: log.onEvent });
    expect(log.ids("step.reused")).toEqual(["c"]);
  });

  test("keeps its run id when it is tried again, but not its wait, nor for other props", async () => {
    const { options, store, wait } = await parked();
    const ending = { status: "failed", error: { name: "RangeError", message: "no ink" } };
    await store.answer("parent", wait.id, ending);
    await expect(workflow(body, options)).rejects.toMatchObject(ending.error);
    const [again] = (await workflow(body, options)).waiting;
    expect(runIdOf(again)).toBe(runIdOf(wait));
    await expect(store.answer("parent", wait.id, ending)).rejects.toThrow(/rejected/);
    const other = await workflow((ctx) => ctx.step("c", child(Sign, { paper: "will" })), options);
    expect(runIdOf(other.waiting[0])).not.toBe(runIdOf(wait));
  });

  test("has its waits listed and answered under its parent's step", async () => {
    const { store, wait } = await parked();
    const own = { store, runId: runIdOf(wait) };
    const inbox = (ctx) => ctx.step("mail/in", receive());
    await workflow(inbox, own);
    const [{ waiting }] = await store.list({ runId: "parent" });
    expect(waiting).toEqual([
      wait,
      { id: "c/mail/in", stepId: "c/mail/in", kind: "receive", token: expect.any(String) },
    ]);
    await store.answer("parent", "c/mail/in", "hello");
    expect((await workflow(inbox, own)).value).toBe("hello");
  });

  test("has its step's timeout as its deadline", async () => {
    const before = Date.now();
    const { wait } = await parked((ctx) =>
      ctx.step("c", child(Double, { n: 1 }), { timeoutMs: 60_000 }),
    );
    expect(wait.wakeAt).toBeGreaterThanOrEqual(before + 60_000);
  });
});

test("a run parks for a sleep that is longer than its maxSleepMs", async () => {
  const options = { store: memoryStore(), runId: "nap", maxSleepMs: 100 };
  expect((await run(<Use id="nap" work={sleep(20_000)} />, options)).status).toBe("waiting");
});

test("a store opens a run only if onlyIf agrees, and otherwise leaves it to its holder", async () => {
  const store = memoryStore();
  const seen = [];
  const onlyIf = (found) => seen.push(found) === 1;
  const lease = await store.open("r", { input: new Date(5), onlyIf });
  await expect(store.open("r", { takeover: true, onlyIf })).rejects.toThrow(/onlyIf/);
  expect(seen).toMatchObject([undefined, { status: "running", input: new Date(5) }]);
  await lease.release("done");
});
