import { exec, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { promisify } from "node:util";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../support/cli.js";
import { eventually, newFleet } from "../../support/fleet.js";
import { seeded } from "../../support/properties.js";
import { delay } from "../../support/steps.js";

const LONG = { timeout: 300_000 };

/** What either engine promises a service. Each test has a fleet of its own. */
export function productionTests(engine) {
  async function ownFleet(server?) {
    const fleet = await newFleet(engine, server);
    onTestFinished(() => fleet.close());
    return fleet;
  }

  test("a run finishes though its caller was killed at once, and is removed in time", async () => {
    const fleet = await ownFleet();
    const tags = { customer: "acme" };
    const [, signal] = await fleet.startAndDie("note", { tag: "hook" }, { runId: "hook", tags });
    expect(signal).toBe("SIGKILL");
    expect(await fleet.options.store.list({ tags })).toMatchObject([{ runId: "hook", tags }]);

    await fleet.client.start("neighbour", { tag: "stays" }, { runId: "stays" });
    await fleet.staffOwn(1, { retainMs: 3000 });
    expect(await fleet.client.run("hook").result()).toBe("noted");
    await eventually(async () =>
      expect(await fleet.options.store.list()).toMatchObject([{ runId: "stays" }]),
    );
  });

  test("a key passes on though its run's client died in the middle of a cancel", async () => {
    const fleet = await ownFleet();
    await fleet.client.start("ask", {}, { runId: "held", key: "k" });
    await fleet.staffOwn(1);
    await fleet.parkedOn("held", "consent");
    await fleet.client.start("note", { tag: "next" }, { runId: "next", key: "k" });
    await eventually(async () => {
      const { status, wakeAt } = await fleet.summary("next");
      expect([status, wakeAt]).toEqual(["waiting", undefined]);
    });
    // A wake that is still on its way would hide the loss of the cancel's own.
    await delay(1000);
    const lease = await fleet.options.store.open("held", { takeover: true });
    await lease.release("aborted", { name: "AbortError", message: "The run was cancelled." });
    await fleet.noted("next", "noted");
  });

  test("under random kills, keys keep their order and each tick has one run", LONG, async () => {
    const fleet = await ownFleet();
    const schedules = [
      { id: "beat", workflow: "note", cron: "*/2 * * * * *", props: { tag: "beat" } },
    ];
    const keys = ["ann", "bob", "cy"];
    const [numbers, runs] = [[], []];
    async function startNext() {
      const n = numbers.push(numbers.length) - 1;
      for (const key of keys) {
        const props = { tag: key, n, parks: n % 2 === 0 };
        runs.push(await fleet.hastyClient.start("entry", props, { key }));
      }
    }

    const kill = fc.tuple(fc.nat(1), fc.noBias(fc.nat(600)));
    for (const [victim, ms] of fc.sample(kill, seeded(6))) {
      await fleet.staffOwn(2, { schedules });
      // The first of these sleeps for longer than the wait, so each kill meets runs that are in line.
      await startNext();
      await startNext();
      await delay(ms);
      await fleet.end([...fleet.workers][victim], "SIGKILL");
    }
    await Promise.all(runs.map((run) => run.result()));

    const inOrder = numbers.flatMap((n) => [`open ${n}`, `close ${n}`]);
    for (const key of keys) {
      // A step that was in flight at a kill is done again.
      expect(fleet.did(key).filter((what, at, all) => what !== all[at - 1])).toEqual(inOrder);
    }
    const beats = await expectOneRunForEachTick(fleet, "beat", 2000);
    await Promise.all(beats.map(({ runId }) => fleet.client.run(runId).result()));
  });

  const year = new Date().getUTCFullYear() + 1;
  const [spring, autumn] = [lastSunday(year, 3), lastSunday(year, 10)];

  test("a schedule's ticks each start one run when the clocks change", LONG, async () => {
    const fleet = await ownFleet();
    const schedule = (id, cron) => ({
      id,
      cron,
      workflow: "note",
      timezone: "Europe/Lisbon",
      props: { tag: id },
    });
    const started = async (id) =>
      (await fleet.options.store.list({ tags: { schedule: id } })).map(({ runId }) => runId);

    /** Sets new workers' clocks to just before `time`, and kills one of them as it passes. */
    async function passThrough(time, ...schedules) {
      await fleet.killAll();
      await fleet.staffOwn(2, { schedules, clockStart: Date.parse(time) - 3000 });
      fleet.openGate("clock");
      await delay(3000);
      await fleet.end([...fleet.workers][0], "SIGKILL");
      await delay(3000);
      fleet.closeGate("clock");
    }

    // In spring there is no 01:30.
    await passThrough(
      `${spring}T01:00Z`,
      schedule("spring", "30 1 * * *"),
      schedule("beat", "* * * * * *"),
    );
    expect(await started("spring")).toEqual([`spring@${spring}T01:00:00Z`]);
    await expectOneRunForEachTick(fleet, "beat", 1000);

    // In autumn there are two.
    const daily = schedule("autumn", "30 1 * * *");
    await passThrough(`${autumn}T00:30Z`, daily);
    await passThrough(`${autumn}T01:30Z`, daily);
    if (engine === "Temporal") {
      // Its own clock cannot be set, but it can be asked to do what it would do that day.
      const handle = fleet.scheduleOf("autumn");
      const [start, end] = ["00:00", "23:00"].map((time) => new Date(`${autumn}T${time}Z`));
      await handle.backfill({ start, end, overlap: "BUFFER_ALL" });
      await eventually(async () =>
        expect((await handle.describe()).info).toMatchObject({
          numActionsTaken: 1,
          runningActions: [],
        }),
      );
    }
    expect(await started("autumn")).toEqual([`autumn@${autumn}T00:30:00Z`]);
  });

  test("a poison step fails its own run, and its neighbours finish", LONG, async () => {
    const fleet = await ownFleet();
    const start = (workflow, tag, options?) =>
      fleet.hastyClient.start(workflow, { tag }, { runId: tag, ...options });
    const tags = ["left", "right"];
    const neighbours = await Promise.all(tags.map((tag) => start("neighbour", tag)));
    await fleet.staffOwn(1);
    await Promise.all(tags.map((tag) => fleet.noted(tag, "gated")));
    const poison = await start("poison", "poison", { key: "k" });
    const successor = await start("note", "successor", { key: "k" });

    const ended = Promise.allSettled([poison, successor, ...neighbours].map((it) => it.result()));
    while (!(await Promise.race([ended, delay(50)]))) {
      // The neighbours make no progress until they have been caught up in two deaths.
      if (fleet.did("poison").length > 2) tags.forEach(fleet.openGate);
      await fleet.staffOwn(1);
    }
    const results = await ended;
    expect(results.map(({ value, reason }) => value ?? reason.name)).toEqual([
      "WorkerDiedError",
      "noted",
      "passed",
      "passed",
    ]);
    expect(results[0].reason.message).toMatch(/4 times in a row.*running step "deadly"/);
    expect(fleet.did("poison")).toEqual(["harmless", ...Array(4).fill("deadly")]);
    for (const tag of tags) expect(fleet.did(tag).length).toBeLessThanOrEqual(4);
  });

  if (engine === "SQLite") return;

  test("a restart of Postgres loses no checkpoint and no approval", LONG, async () => {
    const server = await ownPostgres();
    const fleet = await ownFleet(server.url);
    await fleet.staff(1);
    const start = (workflow, tag) => fleet.hastyClient.start(workflow, { tag }, { runId: tag });
    const [careful, payout] = [await start("careful", "careful"), await start("payout", "payout")];
    await Promise.all([fleet.noted("careful", "gated"), fleet.noted("payout", "gated")]);
    const { id, token } = await eventually(async () => {
      const { waiting } = await fleet.summary("payout");
      expect(waiting).toHaveLength(1);
      return waiting[0];
    });

    await server.restart();
    for (const tag of ["careful", "payout"]) {
      await eventually(() =>
        expect(fleet.did(tag).slice(-3)).toEqual(["gated", "aborted", "gated"]),
      );
      fleet.openGate(tag);
    }
    await payout.answer(id, { approved: true }, { token });
    expect([await careful.result(), await payout.result()]).toEqual(["refunded", "paid"]);
    expect(fleet.did("careful")).toEqual(["refund", "gated", "aborted", "gated", "passed"]);
    expect(fleet.did("payout").filter((what) => what === "pay")).toEqual(["pay"]);
  });
}

/** A tick has no run of its own only if it had passed before the run of an earlier one began. */
async function expectOneRunForEachTick(fleet, schedule, periodMs) {
  const runs = await fleet.options.store.list({ tags: { schedule } });
  const ticks = runs.map(({ runId }) => Date.parse(runId.split("@")[1]));
  expect(runs.length).toBeGreaterThan(2);
  const tickAfter = (time) => (Math.floor(time / periodMs) + 1) * periodMs;
  expect(ticks.slice(1)).toEqual(runs.slice(0, -1).map(({ createdAt }) => tickAfter(createdAt)));
  return runs;
}

function lastSunday(year, month) {
  const last = new Date(Date.UTC(year, month, 0));
  return new Date(last - last.getUTCDay() * 86_400_000).toISOString().slice(0, 10);
}

/** A server that no other test uses. */
async function ownPostgres() {
  const report = 'echo "$JUNE_TEST_POSTGRES_URL;$JUNE_TEST_POSTGRES_RESTART"; cat';
  const script = spawn(join(ROOT, "scripts/with-postgres.sh"), ["sh", "-c", report], {
    env: { ...process.env, JUNE_TEST_POSTGRES_URL: "" },
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => once(script.stdin.end() && script, "exit"));
  const [url, restart] = String(await once(script.stdout, "data")).split(";");
  return { url, restart: () => promisify(exec)(restart) };
}
