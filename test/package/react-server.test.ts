import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runBuilt } from "../support/bundle.js";
import { EXPECTED } from "../support/probed.js";

test("June and its kits work under the react-server condition, with no warning", async () => {
  const outcome = await runBuilt(
    { format: "esm", packages: "external" },
    { flags: ["--conditions=react-server"] },
  );
  expect(outcome).toEqual({ result: EXPECTED, stderr: "" });
});

test("a run finishes where immediates don't let the event loop turn, as in Next.js", async () => {
  const contents = `
    const { setImmediate: real } = globalThis;
    // React's scheduler takes the real one as it loads, and June the one that starves it.
    require("react-reconciler")({});
    let drained = 0;
    globalThis.setImmediate = (task) => (++drained < 100_000 ? queueMicrotask(task) : real(task));
    const { Result, run } = require("june");
    run(require("react").createElement(Result, { value: 1 }))
      .then(({ value }) => console.log(JSON.stringify({ value, starved: drained >= 100_000 })));`;
  const { result } = await runBuilt({ format: "cjs", packages: "external" }, { contents });
  expect(result).toEqual({ value: 1, starved: false });
});

test.each(["react", "react-reconciler", "scheduler"])("the copy of %s has its licence", (name) => {
  const licence = new URL(`../../dist/vendor/${name}/LICENSE`, import.meta.url);
  expect(readFileSync(licence, "utf8")).toContain("Copyright (c) Meta Platforms");
});
