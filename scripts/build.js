// Builds the JavaScript of dist/. The compiler adds the declarations.
import { readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { copyReact, switchableReact } from "./copy-react.js";

const PAGE = "src/hosts/inspector/page";
/** Modules that are loaded by their paths, and not through the package's exports. */
const BY_PATH = [
  "src/hosts/cli/bin.ts",
  "src/hosts/cli/main.ts",
  "src/hosts/cli/load/hooks.ts",
  "src/hosts/cli/load/jsx.ts",
  "src/hosts/cli/load/module.ts",
  "src/hosts/temporal/workflow.ts",
];

const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
const exported = Object.values(exports).flatMap((it) => it["june-source"] ?? []);
const common = { bundle: true, format: "esm", outbase: "src", outdir: "dist", logLevel: "warning" };

rmSync("dist", { recursive: true, force: true });

// Node takes about a millisecond to load a module, however small, so they are joined into chunks.
await build({
  ...common,
  entryPoints: [...exported, ...BY_PATH],
  splitting: true,
  chunkNames: "chunks/[name]-[hash]",
  packages: "external",
  platform: "node",
  target: "node20",
  sourcemap: true,
  sourcesContent: false,
  plugins: [switchableReact],
  loader: { ".cjs": "copy" },
  assetNames: "chunks/[name]-[hash]",
});

copyReact("dist/vendor");

await build({
  ...common,
  entryPoints: ["main.tsx", "style.css", "index.html", "icon.svg"].map((it) => `${PAGE}/${it}`),
  minify: true,
  banner: {
    js: `/*! This page includes jsdiff.\n${readFileSync("node_modules/diff/LICENSE", "utf8")}*/`,
  },
  loader: { ".html": "copy", ".svg": "copy" },
});
