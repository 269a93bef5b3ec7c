// What the package exports is for good: see docs/compatibility.md.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { workflow } from "june/core";
import { API, SymbolFlags } from "typescript/sync";
import { expect, test } from "vitest";
import manifest from "../../package.json";

const root = fileURLToPath(new URL("../..", import.meta.url));

/** Each export of each entry point, as the compiler sees it. */
function readExports() {
  const api = new API({ cwd: root });
  try {
    const snapshot = api.createSnapshot({ openProjects: [join(root, "tsconfig.json")] });
    const [{ program, checker }] = snapshot.getProjects();
    return Object.entries(manifest.exports).flatMap(([path, { "june-source": source }]) => {
      if (source === undefined) return [];
      const module = checker.getSymbolAtLocation(program.getSourceFile(join(root, source)));
      return checker.getExportsOfModule(module).map((symbol) => {
        const target = symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
        return {
          entry: `june${path.slice(1)}`,
          source: join(root, source),
          name: symbol.name,
          file: target.declarations[0].path,
          doc: checker.getDocumentationCommentOfSymbol(target),
        };
      });
    });
  } finally {
    api.close();
  }
}

const exported = readExports();

test("each entry point has exactly the values and types in exports.txt", async () => {
  const sections = [];
  for (const [entry, source] of new Map(exported.map((it) => [it.entry, it.source]))) {
    const values = Object.keys(await import(source)).sort();
    const names = exported.filter((it) => it.entry === entry).map(({ name }) => name);
    const types = names.filter((name) => !values.includes(name)).sort();
    sections.push([entry, ...values, ...types.map((name) => `type ${name}`)].join("\n  "));
  }
  await expect(`${sections.join("\n\n")}\n`).toMatchFileSnapshot("exports.txt");
});

test("every export of June's own has a doc comment", () => {
  expect(exported.filter(({ doc, file }) => !doc && !file.includes("/@types/react/"))).toEqual([]);
});

test("a name means one thing, whichever entry point it comes from", () => {
  const twice = exported.filter((a) =>
    exported.some((b) => a.name === b.name && a.file !== b.file),
  );
  // Those of `june` take all that those of `june/core` do, and components too.
  expect(new Set(twice.map(({ name }) => name))).toEqual(new Set(["defineWorkflow", "plan"]));
});

const codeOf = (file) =>
  readFileSync(join(root, "dist", file), "utf8").replace(/\/\*[^]*?\*\/|\/\/.*|"[^"\n]*"/g, "");

test("the built declarations have no any", () => {
  const files = readdirSync(join(root, "dist"), { recursive: true });
  const declarations = files.filter((file) => file.endsWith(".d.ts"));
  expect(declarations).toContain("index.d.ts");
  expect(declarations.filter((file) => /\bany\b/.test(codeOf(file)))).toEqual([]);
});

test.each([
  { file: "core/ports/store.d.ts", shown: /snapshot\(/, hidden: /\b(open|rows|history)\(/ },
  { file: "core/ports/work.d.ts", shown: /execute\(/, hidden: /\b(detach|nest)\b/ },
  { file: "core/runtime/options.d.ts", shown: /keepOpen/, hidden: /detachChildren/ },
  { file: "core/machine/index.d.ts", shown: /\[opaque\]/, hidden: /\bState\b/ },
])("$file leaves out what only June itself uses", ({ file, shown, hidden }) => {
  expect(codeOf(file)).toMatch(shown);
  expect(codeOf(file)).not.toMatch(hidden);
});

test("an object that only has a store's declared methods is refused", async () => {
  const store = { snapshot() {}, list() {}, answer() {}, drop() {}, remove() {}, close() {} };
  await expect(workflow(() => 1, { store, runId: "a" })).rejects.toMatchObject({
    name: "UsageError",
    message: expect.stringContaining("createStore"),
  });
});
