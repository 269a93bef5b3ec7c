import { expect, test } from "vitest";
import { runBuilt } from "../support/bundle.js";
import { EXPECTED } from "../support/probed.js";

const js = `import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);`;

test.concurrent.for([
  { name: "require()", format: "cjs", packages: "external" },
  { name: "a CommonJS bundle", format: "cjs", external: ["libsql"] },
  { name: "an ESM bundle with a require", format: "esm", external: ["libsql"], banner: { js } },
])("June and its kits work through $name", async ({ name: _, ...options }) => {
  expect(await runBuilt(options)).toEqual({ result: EXPECTED, stderr: "" });
});

test("an ESM bundle with no require is told the cause, and not to install what it has", async () => {
  const contents = `
    import { generate } from "june";
    import { workflow } from "june/core";
    import { scriptedModel } from "june/testing";
    workflow((ctx) => ctx.step("ask", generate({ model: scriptedModel("Hi."), prompt: "Hello." })))
      .then(null, ({ message }) => console.log(JSON.stringify({ message })));`;
  const { result } = await runBuilt({ format: "esm" }, { contents });
  expect(result.message).toMatch(/bundle.*--packages=external.*Dynamic require of/);
  expect(result.message).not.toContain("npm install");
});
