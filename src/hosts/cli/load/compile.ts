// esbuild compiles, although oxc resolves, since oxc leaves standard decorators as they are.
import type { Loader, TransformFailure, TransformOptions, TsconfigRaw } from "esbuild";
import { readFileSync, writeSync } from "node:fs";
import { createRequire } from "node:module";
import { extname } from "node:path";
import { fileURLToPath } from "node:url";
import { Resolver } from "../../../adapters/code/source/resolver.js";

export const JSX_SOURCE = "june:jsx";
const LOADERS: Readonly<Record<string, Loader>> = {
  ".ts": "ts",
  ".mts": "ts",
  ".tsx": "tsx",
  ".jsx": "jsx",
  ".json": "json",
};

// An import would have Node scan all of it for its exports first.
const esbuild = createRequire(import.meta.url)("esbuild") as typeof import("esbuild");
const resolver = new Resolver({});
let hasWarned = false;

export const loaderOf = (url: string): Loader | undefined => LOADERS[extname(fileURLToPath(url))];

/** It needs no thread of its own, as `compileSync` does. */
export async function compile(url: string): Promise<string> {
  try {
    return (await esbuild.transform(...inputOf(url))).code;
  } catch (error) {
    throw located(error, url);
  }
}

export function compileSync(url: string): string {
  try {
    return esbuild.transformSync(...inputOf(url)).code;
  } catch (error) {
    throw located(error, url);
  }
}

function inputOf(url: string): [string, TransformOptions] {
  const path = fileURLToPath(url);
  const options: TransformOptions = {
    loader: loaderOf(url),
    format: "esm",
    target: `node${process.versions.node}`,
    sourcefile: url,
    sourcemap: "inline",
    jsx: "automatic",
    jsxDev: true,
    jsxImportSource: JSX_SOURCE,
    tsconfigRaw: { compilerOptions: compilerOptionsOf(path) },
  };
  return [readFileSync(path, "utf8"), options];
}

/** Those that change what the code does. JSX is not among them: a workflow's is always React's. */
function compilerOptionsOf(path: string): TsconfigRaw["compilerOptions"] {
  const { options, problem } = resolver.tsconfigOf(path);
  if (problem !== undefined && !hasWarned) {
    hasWarned = true;
    // What the hooks' thread gives to the console is lost if the process ends first.
    writeSync(2, `A tsconfig cannot be read, and was ignored. ${problem}\n`);
  }
  const { experimentalDecorators, useDefineForClassFields, target, verbatimModuleSyntax } = options;
  // Every import then runs, but nothing checks types here, so one that lacks `type` must not fail.
  const importsNotUsedAsValues = verbatimModuleSyntax ? "preserve" : undefined;
  return { experimentalDecorators, useDefineForClassFields, target, importsNotUsedAsValues };
}

function located(error: unknown, url: string): unknown {
  const { text, location } = (error as Partial<TransformFailure>).errors?.[0] ?? {};
  if (!location) return error;
  // A stack is how every other error names its line, and it survives the trip between threads.
  const place = `${fileURLToPath(url)}:${location.line}:${location.column + 1}`;
  return Object.assign(new SyntaxError(text), { stack: `SyntaxError: ${text}\n    at ${place}` });
}
