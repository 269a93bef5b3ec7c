import { expect, test } from "vitest";
import { loadPeers } from "../../src/core/data/peers.js";
import { runBuilt } from "../support/bundle.js";

/** Runs each of `uses` in a program that lacks the package which it is named after. */
async function expectAdvice(imports, uses) {
  const names = Object.keys(uses);
  const attempts = Object.values(uses).map((use) => `(async () => ${use})().catch(String)`);
  const contents = `${imports} console.log(JSON.stringify(await Promise.all([${attempts}])));`;
  const alias = Object.fromEntries(names.map((name) => [name, "absent"]));
  const external = ["absent", "ai", "effect", "react", "react-reconciler", "@temporalio/*"];
  const { result } = await runBuilt({ format: "esm", alias, external }, { contents });
  expect(result).toEqual(
    names.map((name) => expect.stringMatching(`^UsageError: .*npm install ${name}`)),
  );
}

test.concurrent("a missing peer is a UsageError that says what to install", () =>
  expectAdvice(
    `import { generate } from "june/ai";
    import { memoryStore, workflow } from "june/core";
    import { postgresStore } from "june/store/postgres";
    import { temporalClient } from "june/temporal";
    import { scriptedModel } from "june/testing";`,
    {
      ai: `workflow((ctx) => ctx.step("ask", generate({ model: scriptedModel("Hi."), prompt: "Hi." })))`,
      pg: `postgresStore("postgres://127.0.0.1:0/june").list()`,
      "@temporalio/client": `temporalClient({ store: memoryStore(), address: "127.0.0.1:0" }).start("a")`,
    },
  ));

test.concurrent("so is one that counts copy", () =>
  expectAdvice(`import { length, lint } from "june/copy";`, {
    "twitter-text": `lint("Hi.", [length({ max: 1, unit: "x" })])`,
    "sms-segments-calculator": `lint("Hi.", [length({ max: 1, unit: "sms" })])`,
  }));

test("so is the empty module that webpack puts in a missing peer's place", async () => {
  await expect(loadPeers("This store", "pg", async () => ({ default: {} }))).rejects.toThrow(
    "npm install pg",
  );
});
