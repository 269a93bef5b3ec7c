import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";

const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const PROBE = `
  import { sqliteStore } from "june/store/sqlite";
  import { probe } from "./probe.tsx";
  probe(sqliteStore("runs.db")).then((result) => console.log(JSON.stringify(result)));`;

/** Builds a program against dist/ with these options of esbuild, and gives the JSON that it prints. */
export async function runBuilt(options, { contents = PROBE, flags = [] } = {}) {
  // Inside the package, "june" resolves to the package itself.
  mkdirSync(inProject(".june"), { recursive: true });
  const cwd = mkdtempSync(inProject(".june/bundle-"));
  const outfile = join(cwd, options.format === "cjs" ? "main.cjs" : "main.mjs");
  try {
    await build({
      stdin: { contents, resolveDir: inProject("test/support") },
      outfile,
      bundle: true,
      platform: "node",
      jsx: "automatic",
      logLevel: "silent",
      ...options,
    });
    const { stdout, stderr } = await promisify(execFile)(process.execPath, [...flags, outfile], {
      cwd,
      timeout: 25_000,
    });
    return { result: JSON.parse(stdout), stderr };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
