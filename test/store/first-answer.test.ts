// It runs isolated, since the validator is loaded only once.
import { expect, test } from "vitest";
import { z } from "zod";
import { isValidatorLoaded } from "../../src/core/data/answer-schema.js";
import { approval, memoryStore, receive, workflow } from "../../src/core/index.js";

test("the validator is loaded for the first wait with a schema, and checks that answer too", async () => {
  const options = { store: memoryStore(), runId: "run" };
  const start = () =>
    workflow(async (ctx) => {
      await ctx.step("gate", approval());
      return ctx.step("count", receive({ schema: z.number() }));
    }, options);

  await start();
  await options.store.answer("run", "gate", { approved: true });
  await start();
  expect(isValidatorLoaded()).toBe(false);

  const answer = (value) => options.store.answer("run", "count", value);
  const given = await Promise.allSettled([answer({ approved: true }), answer(1), answer(2)]);
  expect(given.map(({ reason }) => reason?.reason)).toEqual(["invalid", undefined, "answered"]);
  expect((await start()).value).toBe(1);
});
