import { defineWorkflow } from "june/core";
import { createWorker, runDue } from "june/worker";
import { afterEach, describe, expect, test, vi } from "vitest";
import { engineOn, stores } from "./support.js";

const Digest = defineWorkflow("digest", (ctx, { to }) => ctx.step("send", () => `sent to ${to}`));
const digest = { id: "digest", workflow: Digest, cron: "0 9 * * *", props: { to: "all" } };

afterEach(() => vi.useRealTimers());

/** Gives the function that does one round at a time of day, and gives the ids of all runs. */
function rounds(engine, schedule, options = {}) {
  vi.useFakeTimers({ toFake: ["Date"] });
  return async (time, changes = {}) => {
    vi.setSystemTime(new Date(time));
    const schedules = [{ ...schedule, ...changes }];
    const round = () => runDue({ store: engine.store, workflows: [Digest], schedules, ...options });
    await Promise.all([round(), round()]);
    return engine.ids();
  };
}

describe.each(stores)("on %s", (_, newStore) => {
  test("each tick starts one run, and all that were missed start one", async () => {
    const engine = engineOn(newStore());
    const at = rounds(engine, { ...digest, key: "mail", tags: { team: "ops" } });
    expect(await at("2030-01-01T12:00Z")).toEqual([]);
    expect(await at("2030-01-02T08:59:59Z")).toEqual([]);
    expect(await at("2030-01-02T09:00Z")).toEqual(["digest@2030-01-02T09:00:00Z"]);
    expect(await at("2030-01-02T09:01Z")).toHaveLength(1);
    expect((await at("2030-01-09T10:00Z")).slice(1)).toEqual(["digest@2030-01-03T09:00:00Z"]);
    expect((await at("2030-01-10T09:00Z")).slice(2)).toEqual(["digest@2030-01-10T09:00:00Z"]);
    expect(await engine.store.list({ limit: 1 })).toMatchObject([
      { status: "done", key: "mail", tags: { schedule: "digest", team: "ops" } },
    ]);
    expect(await engine.client.run("digest@2030-01-02T09:00:00Z").result()).toBe("sent to all");
  });

  test("a tick whose run was removed doesn't come back", async () => {
    const at = rounds(engineOn(newStore()), digest, { retainMs: 60_000 });
    await at("2030-01-01T08:00Z");
    expect(await at("2030-01-01T09:00Z")).toHaveLength(1);
    expect(await at("2030-01-01T10:00Z")).toEqual([]);
    expect(await at("2030-01-01T11:00Z")).toEqual([]);
  });
});

test("a new expression has missed nothing, and a clock that is set back repeats nothing", async () => {
  const at = rounds(engineOn(), digest);
  await at("2030-01-01T08:00Z");
  expect(await at("2030-01-01T09:30Z")).toHaveLength(1);
  expect(await at("2030-01-01T08:30Z")).toHaveLength(1);
  expect(await at("2030-01-01T09:30Z")).toHaveLength(1);
  expect(await at("2030-01-01T15:00Z", { cron: "0 12 * * *" })).toHaveLength(1);
});

test.each([
  ["30 1 * * *", "2030-03-31", ["01:00"]],
  ["30 1 * * *", "2030-10-27", ["00:30"]],
  ["30 1,2 * * *", "2030-03-31", ["01:00", "01:30"]],
  ["30 * * * *", "2030-10-27", ["00:30", "01:30", "02:30"]],
])("in Lisbon, %s on %s ticks at %j UTC", async (cron, day, times) => {
  const at = rounds(engineOn(), { ...digest, cron, timezone: "Europe/Lisbon" });
  let ids;
  for (let minutes = 0; minutes <= 180; minutes += 15) {
    ids = await at(Date.parse(day) + minutes * 60_000);
  }
  expect(ids).toEqual(times.map((time) => `digest@${day}T${time}:00Z`));
});

test.each([
  [{ cron: "61 * * * *" }, /cron of schedule "digest", "61 \* \* \* \*".*minute: 61/],
  [{ cron: "every day" }, /cannot be used.*as in "0 9/],
  [{ cron: "0 0 30 2 *" }, /no such day/],
  [{ cron: "0 0 L * *" }, /only numbers, names/],
  [{ cron: "0 0 * * FRI#2" }, /only numbers, names/],
  [{ cron: "2040-01-01T00:00:00" }, /only numbers, names/],
  [{ cron: undefined }, /not a string/],
  [{ timezone: "Lisbon" }, /timezone of schedule "digest" must be a name such as/],
  [{ timezone: "+01:00" }, /must be a name such as/],
  [{ timeZone: "Europe/Lisbon" }, /has no "timeZone"/],
  [{ workflow: "nothing" }, /starts "nothing", which the worker lacks/],
  [{ tags: { n: 1 } }, /tags of schedule "digest" must be strings/],
  [{ id: "" }, /needs an id/],
  [{ id: "fine" }, /Two schedules have the id "fine"/],
])("a schedule with %j is refused", async (fields, message) => {
  const { store } = engineOn();
  const schedules = [
    { ...digest, id: "fine", cron: "0 9 * JUL WED" },
    { ...digest, ...fields },
  ];
  await expect(createWorker({ store, workflows: [Digest], schedules })).rejects.toThrow(message);
});
