import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";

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

test("a process lets go of the results of its first run in React", async () => {
  const args = ["--expose-gc", "--input-type=module", "--eval", program];
  expect((await promisify(execFile)(process.execPath, args)).stdout).toBe("undefined\n");
});
