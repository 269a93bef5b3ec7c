import { expect, test } from "vitest";
import { project } from "../../support/cli.js";
import { eventually } from "../../support/fleet.js";
import { range } from "../../support/steps.js";

const statusesOf = (runs) => runs.map(({ status }) => status);

/** What clients and children do on either engine. The fleet must have two workers. */
export function everydayTests(fleet) {
  const { noted, parkedOn, childrenOf } = fleet;
  const start = (workflow, tag, props = {}) =>
    fleet.client.start(workflow, { tag, ...props }, { runId: tag });
  const processesOf = (tag) => new Set(fleet.notesOf(tag).map(({ pid }) => pid));

  test("200 runs spread over both, and each runs once", async () => {
    const results = range(200).map(async (n) =>
      (await fleet.client.start("fleet", { tag: "many", n })).result(),
    );
    expect(await Promise.all(results)).toEqual(range(200).map((n) => n * n));
    expect([fleet.did("many").length, processesOf("many").size]).toEqual([200, 2]);
  });

  test("one parent's 20 children spread over both", async () => {
    const run = await start("parent", "brood", {
      children: range(20).map((n) => ["Part", { tag: "part", n }]),
    });
    expect(await run.result()).toEqual(range(20).map((n) => n * n));
    expect([fleet.did("part").length, processesOf("part").size]).toEqual([20, 2]);
    expect(statusesOf(await childrenOf("brood"))).toEqual(Array(20).fill("done"));
  });

  test.each([
    [true, ["ship"]],
    [false, ["ship", "ship"]],
  ])(
    "a child of a step with final: %s does %j, and takes only its own token",
    async (final, did) => {
      const tag = `order-${final}`;
      const run = await start("order", tag, { final });
      await parkedOn(tag, "saga/consent");
      await parkedOn((await childrenOf(tag))[0].runId, "consent");
      const { id, token } = (await fleet.summary(tag)).waiting.at(-1);
      await expect(run.answer(id, { approved: true }, { token: "another" })).rejects.toMatchObject({
        reason: "withdrawn",
      });
      await run.answer(id, { approved: false, by: "Ada" }, { token });
      expect(await run.result()).toEqual({ approved: false, by: "Ada" });
      expect(fleet.did(tag)).toEqual(did);
    },
  );

  test("a parent parks, shows its child's approval, and wakes when the command gives it", async () => {
    const run = await start("parent", "asking", {
      children: [["Patient", { tag: "asking", ms: 0 }]],
    });
    await parkedOn("asking", "child-0/consent");
    const seen = [];
    const following = (async () => {
      for await (const { status, steps } of run.follow()) seen.push([status, steps["child-0"]]);
    })();
    const approved = await project().june("approve", "asking", "--store", fleet.url);
    expect(approved).toMatchObject({ code: 0, stderr: "Approved child-0/consent.\n" });
    expect(await run.result()).toEqual([{ approved: true }]);
    await following;
    expect((await project().june("resume", "asking", "--store", fleet.url)).stderr).toContain(
      "belongs to a fleet",
    );
    expect([seen[0], seen.at(-1)]).toEqual([
      ["waiting", "waiting"],
      ["done", "done"],
    ]);
  });

  test.concurrent("one run id is one run, however often it is started", async () => {
    const runs = await Promise.all(range(5).map(() => start("part", "once", { n: 3 })));
    expect(await Promise.all(runs.map((run) => run.result()))).toEqual(Array(5).fill(9));
    expect(await (await start("part", "once", { n: 3 })).result()).toBe(9);
    expect(fleet.did("once")).toEqual([9]);
    await expect(start("part", "once", { n: 4 })).rejects.toThrow(
      /"once" exists, with other props/,
    );
    await expect(start("gated", "once")).rejects.toThrow(/exists, with the workflow "part"/);
  });

  test.concurrent("any string is a run id", async () => {
    const runId = `\0\ud800${"長".repeat(2000)}`;
    const run = await fleet.client.start(
      "parent",
      { children: [["Part", { tag: "odd", n: 2 }]] },
      { runId },
    );
    expect(await run.result()).toEqual([4]);
  });

  test.concurrent("5 MB go in as props and come out as a result, through a child", async () => {
    const text = "0123456789".repeat(524_288);
    const [echo] = await (
      await start("parent", "large", { children: [["Echo", { text }]] })
    ).result();
    expect([echo.text === text, echo.at]).toEqual([true, new Date(0)]);
  });

  test.concurrent("a workflow's failure fails the run once, until it is resumed", async () => {
    const run = await start("fragile", "fragile");
    await expect(run.result()).rejects.toMatchObject({ name: "RangeError", message: "out of ink" });
    if (fleet.engine === "Temporal") {
      await expect(fleet.workflowOf("fragile").result()).rejects.toMatchObject({
        cause: { type: "RangeError" },
      });
    }
    fleet.openGate("fragile");
    await expect((await start("fragile", "fragile")).result()).rejects.toThrow("out of ink");
    await run.resume();
    expect(await run.result()).toBe("mended");
    expect(fleet.did("fragile")).toEqual(["first", "second", "second"]);
  });

  test.concurrent("an unknown workflow and an unstorable value fail their runs, and say why", async () => {
    await expect((await start("nothing", "unknown")).result()).rejects.toThrow(
      /no workflow "nothing", only .*"gated"/,
    );
    await expect((await start("unstorable", "unstorable")).result()).rejects.toThrow(
      /value\.callback is a function/,
    );
    await expect(fleet.client.run("missing").result()).rejects.toThrow(/no run "missing"/);
  });

  test.concurrent.for([
    ["the client", (run) => run.cancel()],
    ...(fleet.engine === "Temporal"
      ? [["Temporal", (run) => fleet.workflowOf(run.runId).cancel()]]
      : []),
  ])(
    "a cancel from %s reaches the signal of a running step, in a grandchild too",
    async ([from, cancel]) => {
      const [own, deep] = [`own-${from}`, `deep-${from}`];
      const runs = [
        await start("gated", own),
        await start("parent", deep, {
          children: [["Parent", { children: [["Gated", { tag: deep }]] }]],
        }),
      ];
      await Promise.all([noted(own, "gated"), noted(deep, "gated")]);
      await Promise.all(runs.map(cancel));
      await Promise.all([noted(own, "aborted"), noted(deep, "aborted")]);
      for (const run of runs) {
        await expect(run.result()).rejects.toMatchObject({ name: "AbortError" });
      }
      await eventually(async () =>
        expect(statusesOf(await childrenOf(deep))).toEqual(["aborted", "aborted"]),
      );
      expect(fleet.did(own)).toEqual(["first", "gated", "aborted"]);
    },
  );

  test.concurrent("cancelling a parked run withdraws its approval", async () => {
    const run = await start("patient", "withdrawn", { ms: 1e13 });
    await parkedOn("withdrawn", "consent");
    await run.cancel();
    await expect(run.answer("consent", { approved: true })).rejects.toMatchObject({
      reason: "withdrawn",
    });
  });

  test.concurrent("a message that is sent to a child before it begins is kept for it", async () => {
    const run = await start("parent", "early", {
      after: 2000,
      children: [["Inbox", { count: 1 }]],
    });
    await run.answer("child-0/message-0", "hello");
    expect(await run.result()).toEqual([["hello"]]);
  });

  test.concurrent("a child's failure cancels its sibling, and a retry resumes both", async () => {
    const children = [
      ["Gated", { tag: "sibling" }],
      ["Fragile", { tag: "culprit" }],
    ];
    const run = await start("parent", "family", { children, attempts: 2 });
    await expect(run.result()).rejects.toMatchObject({ name: "RangeError" });
    expect(statusesOf(await childrenOf("family")).sort()).toEqual(["aborted", "failed"]);
    expect(fleet.did("culprit")).toEqual(["first", "second", "second"]);
    fleet.openGate("sibling");
    fleet.openGate("culprit");
    await run.resume();
    expect(await run.result()).toEqual([["first", "passed", "last"], "mended"]);
    expect(fleet.did("culprit")).toEqual(["first", "second", "second", "second"]);
  });
}
