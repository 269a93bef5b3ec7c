import { describe, expect, test, vi } from "vitest";
import { request, simulatedRun, virtualClock } from "./simulation.js";

function setUp(options, host?) {
  const clock = virtualClock();
  const run = simulatedRun(options, clock, host);
  const admitted = new Map();
  function ask(id, asked, attempt = run.attempt(id)) {
    run.meter.admit(attempt, asked).then(
      (permit) => admitted.set(id, { ...permit, at: clock.now() }),
      () => {},
    );
    return attempt;
  }
  return { ...run, clock, admitted, ask };
}

describe("options", () => {
  test.each([
    [{ budget: 5 }, "budget must be an object"],
    [{ budget: { dollars: 5 } }, 'budget has no "dollars"'],
    [{ budget: { tokens: NaN } }, "budget.tokens must be a number, 0 or more, but is NaN"],
    [{ budget: { usd: "5" } }, 'budget.usd must be a number, 0 or more, but is "5"'],
    [{ budget: { maxOutputTokens: Infinity } }, "budget.maxOutputTokens must be"],
    [
      { budget: { prices: { small: { inputPerMillion: 1 } } } },
      '["small"].outputPerMillion must be',
    ],
    [
      {
        budget: {
          prices: { small: { inputPerMillion: 1, outputPerMillion: 1, cacheReadPerMillion: -1 } },
        },
      },
      '["small"].cacheReadPerMillion must be',
    ],
    [{ budget: { prices: { small: "openai/gpt-4o" } } }, "Spread knownPrices"],
    [{ rateLimits: [] }, "rateLimits must be an object with model ids as keys"],
    [{ rateLimits: { requestsPerMinute: 5 } }, 'rateLimits["requestsPerMinute"] must be an object'],
    [{ rateLimits: { small: { rpm: 5 } } }, 'rateLimits["small"] has no "rpm"'],
    [{ rateLimits: { small: { requestsPerMinute: 0 } } }, "must be a whole number of at least 1"],
  ])("%j is refused", (options, message) => {
    expect(() => setUp(options)).toThrow(
      expect.objectContaining({ name: "UsageError", message: expect.stringContaining(message) }),
    );
  });

  test("the input is not estimated when no limit counts tokens", async () => {
    const { meter, attempt } = setUp({ rateLimits: { small: { requestsPerMinute: 5 } } });
    const inputTokens = vi.fn();
    const permit = await meter.admit(attempt("a"), { model: "small", inputTokens });
    permit.settle({ inputTokens: 3, outputTokens: 4 });
    expect(inputTokens).not.toHaveBeenCalled();
    expect(permit.maxOutputTokens).toBeUndefined();
  });
});

describe("a budget", () => {
  test("makes a request wait for a running one that may leave room, and halts one that cannot fit", async () => {
    const { ask, clock, admitted, halted } = setUp({ budget: { tokens: 150 } });
    for (const id of ["a", "b", "c"]) ask(id, request(20, 80));
    await clock.run();
    expect([...admitted.keys()]).toEqual(["a"]);
    admitted.get("a").settle({ inputTokens: 20, outputTokens: 30 });
    await clock.run();
    expect([[...admitted.keys()], [...halted.keys()]]).toEqual([["a", "b"], []]);
    admitted.get("b").settle({ inputTokens: 20, outputTokens: 30 });
    await clock.run();
    expect(halted.get("c").message).toMatch(
      /^Step "c" .* 20 input .* 80 output .* 100 of 150 tokens/,
    );
  });

  test("admits a request that costs exactly what is left", async () => {
    const prices = { small: { inputPerMillion: 1e5, outputPerMillion: 1e5 } };
    const { ask, clock, admitted } = setUp({ budget: { usd: 0.3, prices } });
    ask("a", request(1, 2));
    await clock.run();
    expect(admitted.has("a")).toBe(true);
  });

  test("has the reservation on disk before the permit, and takes it back if nothing is sent", async () => {
    const disk = new Map();
    const { ask, clock, admitted, meter } = setUp(
      { budget: { tokens: 500 } },
      { disk, saveMs: 10 },
    );
    ask("sent", request(20, 80));
    clock.after(5, ask("aborted", request(7, 7)).abort);
    await clock.run();
    expect(admitted.get("sent").at).toBe(10);
    expect(JSON.parse(disk.get("acme/small"))).toEqual({
      requests: 1,
      unreported: 1,
      assumedInput: 20,
      assumedOutput: 80,
    });
    expect(meter.usageOf("aborted")).toBeUndefined();
  });

  test("in dollars needs the price of a model that an earlier start called", async () => {
    const disk = new Map([["acme/large", '{"requests":1,"inputTokens":9}']]);
    const prices = { small: { inputPerMillion: 1, outputPerMillion: 1 } };
    const { meter, attempt } = setUp({ budget: { usd: 1, prices } }, { disk });
    await expect(meter.admit(attempt("a"), request(1))).rejects.toThrow(
      '"acme/large", which this run called earlier, has no price',
    );
  });

  test("leaves room for input that a request may have, and charges none of it for a lost reply", async () => {
    const { ask, clock, admitted } = setUp({ budget: { tokens: 100 } });
    ask("file", { ...request(20, 10), unsureInputTokens: () => 5000 });
    ask("text", request(20, 10));
    await clock.run();
    expect([...admitted.keys()]).toEqual(["file"]);
    admitted.get("file").settle({});
    await clock.run();
    expect([...admitted.keys()]).toEqual(["file", "text"]);
  });

  test.each([
    '{"requests":1,"inputTokens":-9}',
    '{"requests":1,"groups":[]}',
    '{"requests":1,"groups":[{"requests":1,"host":7}]}',
  ])("refuses the saved spend %s, rather than count from zero", (row) => {
    const disk = new Map([["acme/small", row]]);
    expect(() => setUp({}, { disk })).toThrow('The saved spend of "acme/small"');
  });
});

describe("a rate limit", () => {
  test("lets 5,000 requests go in order, on one timer, waking only those that fit", async () => {
    const { ask, attempt, clock, admitted } = setUp({
      rateLimits: { small: { requestsPerMinute: 1000 } },
    });
    const ids = Array.from({ length: 5000 }, (_, n) => `step-${n}`);
    let woken = 0;
    const withoutSlot = (ready) => ready.then(() => woken++);
    for (const id of ids) ask(id, request(1), { ...attempt(id), withoutSlot });
    await clock.run(65_000);
    expect([admitted.size, woken, clock.timers.size]).toEqual([2000, 1000, 1]);
    await clock.run();
    expect([...admitted.keys()]).toEqual(ids);
  });

  test("puts the next turn of a tool loop ahead of steps that have not begun", async () => {
    const { ask, clock, admitted } = setUp({ rateLimits: { small: { requestsPerMinute: 1 } } });
    for (const id of ["loop", "fresh"]) ask(id, request(1));
    await clock.run(0);
    admitted.get("loop").settle({ inputTokens: 1, outputTokens: 1 });
    ask("loop", request(1));
    await clock.run();
    expect([admitted.get("loop").at, admitted.get("fresh").at]).toEqual([60_000, 125_000]);
  });

  test("keeps no waiter and no timer for aborted steps", async () => {
    const { ask, clock, admitted } = setUp({ rateLimits: { small: { requestsPerMinute: 1 } } });
    const [, ...waiting] = ["a", "b", "c"].map((id) => ask(id, request(1)));
    await clock.run(0);
    for (const attempt of waiting) attempt.abort();
    await clock.run(0);
    expect(clock.timers.size).toBe(0);
    ask("d", request(1));
    await clock.run();
    expect(admitted.get("d").at).toBe(65_000);
  });

  test("gives back at once the output that an uncapped request did not use", async () => {
    const { ask, clock, admitted } = setUp({ rateLimits: { small: { tokensPerMinute: 10_000 } } });
    for (const id of ["a", "b"]) ask(id, request(100));
    await clock.run(0);
    expect(admitted.size).toBe(1);
    admitted.get("a").settle({ inputTokens: 100, outputTokens: 50 });
    await clock.run(0);
    expect(admitted.get("b")).toMatchObject({ at: 0, maxOutputTokens: undefined });
  });

  test("gives a whole minute to a request that only seems too large, and counts its real size", async () => {
    const { ask, clock, admitted } = setUp({ rateLimits: { small: { tokensPerMinute: 100 } } });
    for (const [id, input] of Object.entries({ before: 1, essay: 500, after: 1 })) {
      ask(id, request(input, 10));
    }
    await clock.run(65_000);
    expect([...admitted.keys()]).toEqual(["before", "essay"]);
    admitted.get("essay").settle({ inputTokens: 60, outputTokens: 10 });
    await clock.run();
    expect([admitted.get("essay").at, admitted.get("after").at]).toEqual([65_000, 65_000]);
  });

  test("refuses a request whose own output cap takes a whole minute's tokens", async () => {
    const { meter, attempt } = setUp({ rateLimits: { small: { tokensPerMinute: 100 } } });
    await expect(meter.admit(attempt("essay"), request(1, 100))).rejects.toThrow(
      'Step "essay" can never fit in the rate limit of "acme/small", 100 tokens a minute',
    );
  });
});

test("the usage under a prefix follows its steps, whenever it was first asked for", () => {
  const { meter } = setUp({});
  const used = (inputTokens) => ({ small: { requests: 1, inputTokens } });
  const reuse = (id, tokens) => (meter.found(id, used(tokens)), meter.reused(id));
  const inputs = () => ["", "a/", "a/b/", "c/"].map((it) => meter.usageUnder(it).inputTokens);
  reuse("a/b/saved", 1);
  meter.attribute("a/b", used(10));
  meter.attribute("shared", used(200));
  expect(inputs()).toEqual([211, 11, 1, 0]);

  reuse("c/saved", 1000);
  meter.attribute("a/b", used(20));
  meter.divide("shared", [
    { id: "a/b/half", weight: 1 },
    { id: "c/half", weight: 1 },
  ]);
  expect(inputs()).toEqual([1231, 131, 101, 1100]);
  expect(meter.usageUnder("").requests).toBe(5);
});
