// What importing an entry point of the built package loads, in a process of its own.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";

const HOOKS = `
  import { writeSync } from "node:fs";
  export function load(url, context, next) {
    writeSync(1, url + "\\n");
    return next(url, context);
  }`;

async function outputOf(program) {
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ["--input-type=module", "--eval", program],
    { cwd: new URL("../..", import.meta.url) },
  );
  return stdout;
}

async function loadedBy(entry) {
  const program = `
    import { register } from "node:module";
    register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(HOOKS)}`)});
    await import(${JSON.stringify(entry)});`;
  const stdout = await outputOf(program);
  const names = (text, pattern) =>
    [...new Set(Array.from(text.matchAll(pattern), ([, it]) => it))].sort();
  const chunks = stdout.match(/^file:(?!.*\/node_modules\/).*/gm);
  // The build heads each module in a chunk with its path.
  const code = chunks.map((url) => readFileSync(new URL(url), "utf8")).join("");
  return {
    packages: names(stdout, /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/g),
    parts: names(code, /^\/\/ src\/(core|react|\w+\/[\w-]+)/gm),
  };
}

test.concurrent.for([
  {
    entry: "june",
    parts: ["adapters/ai", "core", "react"],
    packages: ["@noble/hashes", "devalue", "effect", "react", "react-reconciler"],
  },
  { entry: "june/core", parts: ["core"], packages: ["@noble/hashes", "devalue", "effect"] },
  { entry: "june/ai", parts: ["adapters/ai", "core"], packages: ["@noble/hashes", "devalue"] },
  {
    entry: "june/chat",
    parts: ["adapters/ai", "core", "hosts/chat"],
    packages: ["@noble/hashes", "devalue", "effect"],
  },
  { entry: "june/code", parts: ["adapters/code", "adapters/own-files"], packages: [] },
  { entry: "june/prices", parts: ["adapters/prices", "core"], packages: [] },
  {
    entry: "june/data",
    parts: ["core", "kits/data", "kits/props"],
    packages: ["@noble/hashes", "devalue", "effect"],
  },
  {
    entry: "june/testing",
    parts: ["core", "kits/testing"],
    packages: ["@noble/hashes", "devalue", "effect"],
  },
])("$entry loads only $parts and $packages", async ({ entry, ...expected }) => {
  expect(await loadedBy(entry)).toEqual(expected);
});

test("june/prices loads its catalogue when a price is first needed, and no sooner", async () => {
  const program = `
    import { createRequire } from "node:module";
    import { workflow } from "june/core";
    import { knownPrices } from "june/prices";
    const isLoaded = () => Object.keys(createRequire(process.cwd()).cache).join().includes("genai-prices");
    await workflow(() => 1, { budget: { usd: 1, prices: knownPrices } });
    console.log(isLoaded());
    await workflow(() => 1, { budget: { prices: { ...knownPrices, mine: "openai/gpt-4o" } } });
    console.log(isLoaded());`;
  expect(await outputOf(program)).toBe("false\ntrue\n");
});

test("june/code loads its parser when a fingerprint is first needed, and no sooner", async () => {
  const program = `
    import { createRequire } from "node:module";
    import { trackCode } from "june/code";
    import { loadModule } from "./dist/hosts/cli/load/module.js";
    const isLoaded = () => Object.keys(createRequire(process.cwd()).cache).join().includes("oxc-parser");
    const { writeFiles } = await loadModule("test/code/files.ts");
    const tracker = trackCode();
    console.log(isLoaded());
    tracker.fingerprint([writeFiles]);
    console.log(isLoaded());`;
  expect(await outputOf(program)).toBe("false\ntrue\n");
});
