import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";

async function printedBy(program, env = {}) {
  const args = ["--expose-gc", "--input-type=module", "--eval", program];
  return (await promisify(execFile)(process.execPath, args, { env: { ...process.env, ...env } }))
    .stdout;
}

test("a process lets go of the results of its first run in React", async () => {
  const program = `
    import { run, useStep } from "june";
    import { createElement } from "react";
    let result;
    function Page() {
      result = new WeakRef(useStep("a", () => ({})));
    }
    await run(createElement(Page));
    await run(null);
    await new Promise(setImmediate);
    gc();
    console.log(result.deref());`;
  expect(await printedBy(program)).toBe("undefined\n");
});

test("a result that is cut from a long text doesn't keep that text alive", async () => {
  const program = `
    import { workflow } from "june/core";
    const title = () => Buffer.alloc(500_000, "a").toString().slice(0, 100);
    const heapMb = () => (gc(), process.memoryUsage().heapUsed / 1e6);
    const { value } = await workflow(async (ctx) => {
      const before = heapMb();
      for (let page = 0; page < 100; page++) await ctx.step("page-" + page, title);
      return heapMb() - before;
    });
    console.log(value);`;
  // The pages come to 50 MB.
  expect(Number.parseFloat(await printedBy(program))).toBeLessThan(10);
});

test("letting go of the first run needs no change to a frozen Error", async () => {
  const program = `
    import { run } from "june";
    Object.freeze(Error);
    console.log((await run(null)).status);`;
  // React's development build writes to it as well.
  expect(await printedBy(program, { NODE_ENV: "production" })).toBe("done\n");
});
