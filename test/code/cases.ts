// Edits to small projects, and what each is to be reported as.
import { expect } from "vitest";
import type { Files } from "./files.js";

export interface Case {
  readonly title: string;
  readonly before: Files;
  readonly after: Files;
  /** Each as "name in file". */
  readonly reported: string[];
}

type Change = Files | [from: string, to: string];

function casesOf(before: Files, changes: [title: string, Change, ...reported: string[]][]): Case[] {
  return changes.map(([title, change, ...reported]) => {
    if (!Array.isArray(change)) return { title, before, after: { ...before, ...change }, reported };
    const [from, to] = change;
    expect(Object.values(before).join()).toContain(from);
    const after = Object.entries(before).map(([path, text]) => [path, text.replaceAll(from, to)]);
    return { title, before, after: Object.fromEntries(after), reported };
  });
}

const TRIM = "export function trim(text: string): string { return text.trim(); }";
const STEPS = {
  "main.ts": `
    import { parse } from "./lib/parse.js";
    const LIMIT = 10;
    function unrelated() { return "unrelated"; }
    function pipeline(step, doc: string) {
      const suffix = "!";
      const first = step(() => "sibling");
      const read = async () => ({ size: LIMIT, doc, first, words: parse(doc + suffix) });
      return read;
    }
    export const code = [pipeline((fn) => fn(), "a document")];`,
  "lib/parse.ts": `
    import { trim } from "./text.js";
    export const parse = (text: string) => { const words = trim(text).split(" "); return { words }; };`,
  "lib/text.ts": `${TRIM}\nexport const unused = 1;`,
};

const steps = casesOf(STEPS, [
  ["a comment", ["return text.trim()", "/* why */ return text.trim()"]],
  ["a reformatting", ['trim(text).split(" ");', "(trim(\n  text,\n)).split(' ');;"]],
  ["a quoted key", ["size: LIMIT", '"size": LIMIT']],
  ["a number's spelling", ["= 10", "= 0xa"]],
  [
    "a type",
    [
      "(text: string): string { return text.",
      "<T>(this: void, text?: T) { type U = T; return (text! as U).",
    ],
  ],
  [
    "a renamed function",
    {
      "lib/text.ts": TRIM.replace("trim", "tidy"),
      "lib/parse.ts": STEPS["lib/parse.ts"].replaceAll("trim", "tidy"),
    },
  ],
  ["a renamed constant", ["LIMIT", "MAX"]],
  [
    "a renamed local",
    [
      'words = trim(text).split(" "); return { words }',
      'all = trim(text).split(" "); return { words: all }',
    ],
  ],
  ["a function moved in its file", { "lib/text.ts": `export const unused = 1;\n\n${TRIM}` }],
  ["a function moved into its caller's file", ['import { trim } from "./text.js";', TRIM]],
  [
    "a function moved behind export *",
    { "lib/text.ts": 'export * from "./a.js";', "lib/a.ts": TRIM },
  ],
  [
    "a function made a default export",
    {
      "lib/text.ts": 'export { default as trim } from "./a.js";',
      "lib/a.ts": TRIM.replace("export", "export default"),
    },
  ],
  [
    "an import through a namespace",
    {
      "lib/parse.ts": STEPS["lib/parse.ts"]
        .replace("{ trim }", "* as lib")
        .replace("trim(", "lib.trim("),
    },
  ],
  ["an unrelated function", ['"unrelated"', '"other"']],
  ["an unused export", ["unused = 1", "unused = 2"]],
  ["a sibling step", ['"sibling"', '"other"']],
  ["an input", ['"a document"', '"another"']],
  [
    "a BOM and CRLF",
    Object.fromEntries(
      Object.entries(STEPS).map(([path, text]) => [path, `\uFEFF${text.replaceAll("\n", "\r\n")}`]),
    ),
  ],
  ["a BOM before a single line", { "main.ts": `\uFEFF${STEPS["main.ts"].replace(/\n */g, "")}` }],
  [
    "text outside ASCII in a comment",
    ["const read =", "/* 🙂🙂🙂🙂🙂🙂🙂🙂 日本語 */ const read ="],
  ],
  ["the function itself", ["size: LIMIT", "size: LIMIT + 1"], "pipeline.read in main.ts"],
  ["a constant", ["= 10", "= 11"], "LIMIT in main.ts"],
  ["a local constant", ['"!"', '"?"'], "pipeline.suffix in main.ts"],
  ["a helper", ['split(" ")', 'split(",")'], "parse in lib/parse.ts"],
  ["a helper two imports away", ["text.trim()", "text.trimEnd()"], "trim in lib/text.ts"],
]);

const tools = casesOf(
  {
    "main.ts": `
      import { z } from "zod";
      const tools = {
        weather: {
          inputSchema: z.object({
            city: z.string().min(1).trim().transform((it) => it.toLowerCase()),
            days: z.array(z.number().refine((it) => it < 7)).optional(),
            unit: z.string().superRefine((it, ctx) => { if (it === "K") ctx.addIssue("no"); }),
          }),
          async execute({ city }) { return "sunny in " + city; },
          toModelOutput: ({ output }) => ({ type: "text", value: output }),
        },
      };
      const { execute, toModelOutput, inputSchema } = tools.weather;
      export const code = [execute, toModelOutput, inputSchema, undefined];`,
  },
  [
    ["a tool", ["sunny", "rainy"], "tools.weather.execute in main.ts"],
    ["a tool's output", ['"text"', '"json"'], "tools.weather.toModelOutput in main.ts"],
    [
      "a zod transform",
      ["toLowerCase", "toUpperCase"],
      "tools.weather.inputSchema.city in main.ts",
    ],
    ["a zod refinement", ["< 7", "< 8"], "tools.weather.inputSchema.days in main.ts"],
    ["a zod superRefine", ['"K"', '"F"'], "tools.weather.inputSchema.unit in main.ts"],
  ],
);

const wrappers = casesOf(
  {
    "main.ts": `
      import { once } from "wrap";
      const fn = () => "shadowed";
      const retried = (fn) => async () => { try { return await fn(); } catch { return fn(); } };
      const a = () => "wrapped", b = () => "bound", c = () => "packaged";
      export const code = [retried(retried(a)), b.bind(null), once(c), Number];
      export const other = retried(fn);`,
    "node_modules/wrap/package.json":
      '{ "name": "wrap", "version": "1.0.0", "type": "module", "main": "index.js" }',
    "node_modules/wrap/index.js": "export const once = (fn) => (...all) => fn(...all);",
  },
  [
    ["a function inside wrappers", ['"wrapped"', "1"], "a in main.ts"],
    ["a function that the same wrapper wraps elsewhere", ['"shadowed"', "1"]],
    ["a bound function", ['"bound"', "1"], "b in main.ts"],
    ["a function inside a package's wrapper", ['"packaged"', "1"], "c in main.ts"],
    ["a package's version", ["1.0.0", "1.0.1"], "wrap in wrap"],
    ["a native function", ["Number", "String"], "String in (built in)"],
  ],
);

const declarations = casesOf(
  {
    "main.ts": `
      import { basename } from "node:path";
      import { a } from "dep";
      import rates from "./rates.json" with { type: "json" };
      import { even } from "./even.js";
      import legacy from "./legacy.cjs";
      enum Level { Low = 1, High = Low + 1 }
      class Meter { constructor(private scale: number) {} read() { return this.scale * 2n; } }
      const { low, high } = { low: /a+/, high: /b+/ };
      const run = async () => [Level.High, new Meter(1), low, rates, legacy, even(2), a, basename("a"), await import("./late.js")];
      export const code = [run];`,
    "even.ts": 'import { odd } from "./odd.js"; export const even = (n) => n === 0 || odd(n - 1);',
    "odd.ts": 'import { even } from "./even.js"; export const odd = (n) => n !== 0 && even(n - 1);',
    "legacy.cjs": 'module.exports = require("./older.cjs");',
    "older.cjs": 'exports.name = "older";',
    "late.ts": 'export const late = "late";',
    "rates.json": '{ "usd": 1 }',
    "node_modules/dep/package.json":
      '{ "name": "dep", "version": "1.0.0", "type": "module", "main": "index.js" }',
    "node_modules/dep/index.js": "export const a = 1, b = 2;",
  },
  [
    ["an enum", ["Low = 1", "Low = 2"], "Level in main.ts"],
    ["a method", ["2n", "3n"], "Meter in main.ts"],
    ["a destructured constant", ["/a+/", "/a*/"], "{ low, high } in main.ts"],
    ["a function in a cycle", ["n !== 0", "n > 0"], "odd in odd.ts"],
    ["a dynamic import", ['= "late"', '= "later"'], "late in late.ts"],
    ["a required file", ['"older"', '"oldest"'], "older.cjs in older.cjs"],
    ["a JSON file", ['"usd": 1', '"usd": 2'], "rates.json in rates.json"],
    ["a reformatted JSON file", ['{ "usd": 1 }', '{\n"usd":1.0}']],
    ["an imported package's version", ["1.0.0", "2.0.0"], "dep in dep"],
    ["another export of a package", ["{ a }", "{ b as a }"], "run in main.ts"],
    ["the prefix node:", ["node:path", "path"]],
  ],
);

const rarities = casesOf(
  {
    "main.ts": `
      enum Level { Low = 1 }
      enum Level { High = 2 }
      namespace Sizes { export const small = 1, large = 2; }
      var mode = "first";
      var mode = "second";
      const making = (tag) => () => tag\`text\`;
      const made = making(function tag() { return "tagged"; });
      export const code = [() => [Level.High, Sizes.small, mode], made];`,
  },
  [
    ["an enum's second declaration", ["High = 2", "High = 3"], "Level (2) in main.ts"],
    ["a variable's second declaration", ['"second"', '"third"'], "mode (2) in main.ts"],
    ["a namespace's names", ["small = 1, large", "large = 1, small"], "Sizes in main.ts"],
    ["a tag that a step was given", ['"tagged"', "1"], "made.tag in main.ts"],
  ],
);

const components = casesOf(
  {
    "main.tsx": `
      const useSaved = (fn) => fn;
      const Title = ({ text }) => <h1>Dear {text}, hello</h1>;
      function Page() {
        const saved = useSaved(() => "sibling");
        return <div run={() => <Title text={saved} />} />;
      }
      export const code = [Page().props.run];`,
  },
  [
    ["a sibling hook", ['"sibling"', '"other"']],
    ["reformatted JSX", ["Dear {text}, hello", '\n  Dear{" "}\n  {text},\n  hello{/* why */}\n']],
    ["a component", ["Dear", "Hi"], "Title in main.tsx"],
    ["a function in a prop", ["text={saved}", "text={[saved]}"], "Page.run in main.tsx"],
  ],
);

export const CASES = [...steps, ...tools, ...wrappers, ...declarations, ...components, ...rarities];

const FORMS = {
  empty: "() => {}",
  emptyAsync: "async () => {}",
  bare: "x => x",
  outer: "() => () => 1",
  inner: "(() => () => 2)()",
  generic: "async <T,>(x: T): Promise<T> => x",
  imported: "() => basename",
  defaults: "(f = () => 3) => f",
  inDefault: "((f = () => 4) => f)()",
  named: "function named() { return 5; }",
  generator: "async function* () { yield 6; }",
  method: "({ method() { return 7; } }).method",
  getter: 'Object.getOwnPropertyDescriptor({ get getter() { return 8; } }, "getter")!.get',
  field: "new (class { field = () => 9; })().field",
  curried: "(a) => (b) => async (c) => [a, b, c]",
  thrice: "() => () => () => 11",
  template: "() => `a\n${10}`",
};

/** A function of each form. One that is taken for its neighbour gives another hash, or none. */
export const FORMS_PROJECT: Files = {
  "main.ts": `import { basename } from "node:path";
    ${Object.entries(FORMS)
      .map(([name, text]) => `const ${name} = ${text};`)
      .join("\n")}
    export const code = [${Object.keys(FORMS).join()}];`,
};
