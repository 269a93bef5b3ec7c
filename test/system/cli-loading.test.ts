// One project that uses all that the loader does, so that a Node is tried in a single process.
import { expect, test } from "vitest";
import { hasSoundHooks } from "../../src/hosts/cli/load/module.js";
import { BIN, project } from "../support/cli.js";
import { otherNode } from "../support/nodes.js";

const json = (value: unknown) => JSON.stringify(value);

const FILES = {
  "C# é/base.json": json({
    compilerOptions: {
      experimentalDecorators: true,
      verbatimModuleSyntax: true,
      target: "es2020",
      jsx: "preserve",
      jsxImportSource: "preact",
      paths: { "@/*": ["./lib/*"], dual: ["./dual.d.ts"], "*": ["../node_modules/*"] },
    },
  }),
  "C# é/tsconfig.json": '{ "extends": "./base.json", /* as people write it */ }',
  "C# é/package.json": json({ type: "module", imports: { "#lib/*": "./lib/*.js" } }),
  "C# é/flow.tsx": `
    import { Result } from "june";
    import { useState } from "react";
    import { WorkflowContext } from "june/core";
    import { unused } from "@/effect";
    import { aliased } from "@/aliased";
    import { aliased as again } from "#lib/aliased";
    import { aliased as queried } from "./lib/aliased.js?fresh";
    import dual from "dual";
    import common from "./common.cjs";
    import sizes from "./sizes.json";
    import typed from "./sizes.json" with { type: "json" };
    import { standard } from "../plain";
    import { broken } from "../broken/index.js";

    const seen = [];
    class Legacy {
      unset: number;
      @((_: object, name: string) => void seen.push(name)) method() {}
    }
    const found = {
      paths: aliased.name,
      instances: [again === aliased, queried === aliased],
      legacy: seen,
      fields: Object.keys(new Legacy()),
      effect: globalThis.effect,
      dual, common, json: [sizes, typed], standard, broken,
    };
    export default () => <Result value={useState(found)[0]} />;`,
  "C# é/lib/aliased.ts": 'export const aliased = { name: "source" };',
  "C# é/lib/aliased.js": 'export const aliased = { name: "stale build" };',
  "C# é/lib/effect.ts": 'globalThis.effect = "ran"; export const unused = 1;',
  "C# é/dual.d.ts": "export default string;",
  "C# é/common.cjs":
    'module.exports = [require("./sizes"), require("dual"), typeof require.cache];',
  "C# é/sizes.json": "[1]",
  "plain/index.ts": `
    export const standard = [];
    class Standard { @((_, { kind }) => void standard.push(kind)) method() {} }
    { using _ = { [Symbol.dispose]: () => standard.push("disposed") }; }`,
  "broken/tsconfig.json": "{ oops",
  "broken/index.ts": 'export { broken } from "./other";',
  "broken/other.ts": 'export const broken: string = "loads";',
  "node_modules/dual/package.json": json({
    main: "index.js",
    exports: { require: "./index.js", import: "./index.mjs" },
  }),
  "node_modules/dual/index.js": 'module.exports = "required";',
  "node_modules/dual/index.mjs": 'export default "imported";',
  "node_modules/react/index.js": 'throw new Error("a second React")',
  // As a tracing agent or a package manager preloads one.
  "preload.mjs": `
    import { register } from "node:module";
    register("data:text/javascript,export const load = (url, context, next) => next(url, context)");`,
};

test.for([
  ["this Node", () => process.execPath],
  ["Node 22, whose registerHooks is unsound", () => otherNode(22)],
  ["Node 24", () => otherNode(24)],
])("on %s, a project runs as its tsconfigs say, beside a preloaded hook", async ([, node]) => {
  const command = [node(), "--import", "./preload.mjs", BIN, "run", "C# é/flow.tsx"];
  const { code, stdout, stderr } = await project(FILES).start(command).exited;
  expect(code, stderr).toBe(0);
  expect(stderr.match(/^A tsconfig cannot be read.*broken.*line 1/gm)).toHaveLength(1);
  expect(JSON.parse(stdout)).toEqual({
    paths: "source",
    instances: [true, false],
    legacy: ["method"],
    fields: [],
    effect: "ran",
    dual: "imported",
    common: [[1], "required", "object"],
    json: [[1], [1]],
    standard: ["method", "disposed"],
    broken: "loads",
  });
});

test("registerHooks is used from the releases that mended it", () => {
  const unsound = [
    "20.19.0",
    "21.7.3",
    "22.9.0",
    "22.15.0",
    "22.22.2",
    "23.11.1",
    "24.0.0",
    "24.11.0",
    "25.0.0",
  ];
  const sound = ["22.22.3", "22.23.0", "24.11.1", "24.16.0", "25.1.0", "26.0.0", "30.0.0"];
  expect([...unsound, ...sound].filter(hasSoundHooks)).toEqual(sound);
});
