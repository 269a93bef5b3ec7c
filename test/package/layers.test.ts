// The linter's rules on imports, tried on small files in a copy of the project's layout.
import { spawnSync } from "node:child_process";
import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const RESTRICTED = "eslint(no-restricted-imports)";

/** The folders of `src`, earliest first. Those of one rank may not import each other. */
const RANKS = [
  ["core/data"],
  ["core/ports"],
  ["core/machine"],
  ["core/spend", "core/store", "core/history"],
  ["core/runtime"],
  ["core/workflow"],
  ["core"],
  ["adapters/store"],
  ["react/renderer"],
  ["react/tree"],
  ["react/hooks"],
  ["react/components"],
  ["react"],
  ["kits/copy"],
  ["hosts/cli"],
];
const FOLDERS = RANKS.flat();
const rankOf = (folder) => RANKS.findIndex((rank) => rank.includes(folder));

/** Lints `files`, given as text by path under `src`, and gives the paths that break `rule`. */
function breaking(rule, files) {
  const folder = mkdtempSync(join(tmpdir(), "june-layers-"));
  try {
    copyFileSync(join(ROOT, ".oxlintrc.json"), join(folder, ".oxlintrc.json"));
    for (const [path, text] of Object.entries<string>(files)) {
      const file = join(folder, "src", path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text);
    }
    const oxlint = join(ROOT, "node_modules/oxlint/bin/oxlint");
    const { stdout } = spawnSync(process.execPath, [oxlint, "--format=json"], {
      cwd: folder,
      encoding: "utf8",
      maxBuffer: Infinity,
    });
    const report = JSON.parse(stdout);
    expect(report.number_of_files).toBe(Object.keys(files).length);
    return report.diagnostics
      .filter(({ code }) => code === rule)
      .map(({ filename }) => filename.replaceAll("\\", "/").replace("src/", ""));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Those of the `[folder, specifier]` pairs that the linter refuses. It sees imports of types. */
function refused(imports) {
  const paths = imports.map(([folder], index) => `${folder}/file-${index}.ts`);
  const texts = imports.map(([, from]) => `import type { A } from "${from}";\nexport type B = A;`);
  const broken = breaking(RESTRICTED, Object.fromEntries(paths.map((it, at) => [it, texts[at]])));
  return imports.filter((_, index) => broken.includes(paths[index]));
}

function importOf(from, to) {
  const path = posix.relative(from, `${to}/module.js`);
  return [from, path.startsWith(".") ? path : `./${path}`];
}

test("a folder imports itself and earlier folders, and no other", () => {
  const isAllowed = ([from, to]) => {
    if (from === to) return true;
    if (from === "core/machine") return to === "core/data";
    return from !== "kits/copy" && rankOf(to) < rankOf(from);
  };
  const pairs = FOLDERS.flatMap((from) => FOLDERS.map((to) => [from, to]));
  const toImport = ([from, to]) => importOf(from, to);
  expect(refused(pairs.map(toImport))).toEqual(pairs.filter((it) => !isAllowed(it)).map(toImport));
});

test("the machine imports no package but Effect's data types", () => {
  const bad = ["effect", "effect/Effect", "effect/Clock", "effect/Queue", "devalue", "node:fs"];
  const inMachine = (from) => ["core/machine", from];
  const imports = [...bad, "effect/HashMap", "effect/Option"].map(inMachine);
  expect(refused(imports)).toEqual(bad.map(inMachine));
});

test("no folder of the core imports React, the AI SDK or the package itself", () => {
  const packages = ["react", "react/jsx-runtime", "ai", "@ai-sdk/openai", "june", "june/ai"];
  const imports = FOLDERS.filter((folder) => folder.startsWith("core")).flatMap((folder) =>
    packages.map((name) => [folder, name]),
  );
  expect(refused(imports)).toEqual(imports);
});

test("nothing before the kits imports the main entry file", () => {
  const imports = FOLDERS.slice(0, FOLDERS.indexOf("kits/copy")).map((folder) => [
    folder,
    posix.relative(folder, "index.js"),
  ]);
  expect(refused(imports)).toEqual(imports);
});

test("a kit imports only public entry files", () => {
  const good = [
    ["kits", "../index.js"],
    ["kits", "../core/index.js"],
    ["kits/copy", "../../core/index.js"],
    ["kits/copy", "../../adapters/ai/index.js"],
  ];
  const bad = [
    ["kits", "../core/common.js"],
    ["kits/copy", "../../core/machine/index.js"],
    ["kits/copy", "../../adapters/ai/model.js"],
    ["kits/testing/conformance", "../../../core/store/create.js"],
  ];
  expect(refused([...good, ...bad])).toEqual(bad);
});

test("a cycle is refused, even one of types alone", () => {
  const values = (from) => `import { it } from "./${from}.js";\nexport const it2 = () => it;`;
  const types = (from) => `import type { It } from "./${from}.js";\nexport type It2 = It[];`;
  const cycles = {
    "hosts/cli/a.ts": values("b"),
    "hosts/cli/b.ts": values("a"),
    "core/data/a.ts": types("b"),
    "core/data/b.ts": types("c"),
    "core/data/c.ts": types("a"),
  };
  const broken = breaking("import(no-cycle)", { ...cycles, "core/data/outside.ts": types("a") });
  expect(broken.toSorted()).toEqual(Object.keys(cycles).toSorted());
});

// The linter follows only static imports.
test("no cycle in src passes through an import()", () => {
  const files = readdirSync(join(ROOT, "src"), { recursive: true, encoding: "utf8" });
  const asStatic = (file) =>
    [...readFileSync(join(ROOT, "src", file), "utf8").matchAll(/(?:from |import\(\s*)("\..+?")/g)]
      .map(([, specifier], index) => `import * as module${index} from ${specifier};`)
      .join("\n");
  const sources = files.filter((file) => /\.tsx?$/.test(file)).map((it) => [it, asStatic(it)]);
  expect(breaking("import(no-cycle)", Object.fromEntries(sources))).toEqual([]);
});
