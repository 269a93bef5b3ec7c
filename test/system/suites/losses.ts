import { expect, test } from "vitest";
import { delay, range } from "../../support/steps.js";

/** What happens on either engine when workers stop or die. */
export function lossTests(fleet) {
  const { noted, parkedOn } = fleet;
  const start = (workflow, tag, props = {}) =>
    fleet.hastyClient.start(workflow, { tag, ...props }, { runId: tag });

  test("after kill -9 its runs go on, and no finished step repeats", async () => {
    await fleet.killAll();
    await fleet.staff(1);
    const tags = range(10).map((at) => `killed-${at}`);
    const runs = await Promise.all(tags.map((tag) => start("gated", tag)));
    await Promise.all(tags.map((tag) => noted(tag, "gated")));
    await fleet.staff(2);
    await fleet.end(fleet.workerOf(tags[0]), "SIGKILL");
    tags.forEach(fleet.openGate);
    await Promise.all(runs.map((run) => run.result()));
    for (const tag of tags) {
      expect(fleet.did(tag)).toEqual(["first", "gated", "gated", "passed", "last"]);
    }
  });

  test("one that is stopped lets its step finish, and hands the run over", async () => {
    await fleet.staff(1);
    const run = await start("parent", "handed", { children: [["Gated", { tag: "handed" }]] });
    await noted("handed", "gated");
    const exit = fleet.end(fleet.workerOf("handed"), "SIGTERM");
    // Longer than takeoverMs: a worker that is stopping must go on heartbeating.
    await Promise.all([fleet.staff(2), delay(5000)]);
    fleet.openGate("handed");
    expect([await exit, await run.result()]).toEqual([0, [["first", "passed", "last"]]]);
    expect(fleet.did("handed")).toEqual(["first", "gated", "passed", "last"]);
    const [, , passed, last] = fleet.notesOf("handed");
    expect(last.pid).not.toBe(passed.pid);
  });

  test("an approval and a sleep survive the loss of them all", async () => {
    await fleet.staff(1);
    const run = await start("patient", "orphan", { ms: 4000 });
    await parkedOn("orphan", "consent");
    const { wakeAt } = await fleet.summary("orphan");
    await fleet.killAll();
    expect(fleet.did("orphan")).toEqual(["first"]);
    await run.answer("consent", { approved: true, reason: "while nobody was there" });
    await fleet.staff(1, "--max-runs", "1");
    expect(await run.result()).toEqual({ approved: true, reason: "while nobody was there" });
    expect(fleet.did("orphan")).toEqual(["first", expect.toSatisfy((at) => at >= wakeAt)]);
  });

  test("a single place on a single worker is enough for parents and their children", async () => {
    await fleet.staff(1, "--max-runs", "1");
    const children = range(2).map((n) => [
      "Parent",
      { children: [["Part", { tag: "narrow", n }]] },
    ]);
    expect(await (await start("parent", "narrow", { children })).result()).toEqual([[0], [1]]);
  });
}
