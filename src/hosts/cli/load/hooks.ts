// Node's module hooks for a user's TypeScript. They return what `next` gives without awaiting it,
// so the same functions serve `registerHooks` (synchronous) and `register` (on another thread).
import { type Loader, type TransformFailure, transformSync } from "esbuild";
import { readFileSync, statSync } from "node:fs";
import { extname } from "node:path";
import { fileURLToPath } from "node:url";
import { ownModule } from "../../../adapters/own-files.js";

interface Context {
  readonly parentURL?: string;
  readonly importAttributes?: Readonly<Record<string, string | undefined>>;
}

interface Loaded {
  readonly format: "module";
  readonly source: string;
  readonly shortCircuit: true;
}

type Next<T> = (specifier: string, context: Context) => T;

const JSX_SOURCE = "june:jsx";
const LOADERS: Readonly<Record<string, Loader>> = {
  ".ts": "ts",
  ".mts": "ts",
  ".tsx": "tsx",
  ".jsx": "jsx",
  ".json": "json",
};

export function resolve<T>(specifier: string, context: Context, next: Next<T>): T {
  // Hooks and contexts only work if the workflow and this command share one June and one React.
  const fromHere = { ...context, parentURL: import.meta.url };
  if (/^(june|react)(\/|$)/.test(specifier)) return next(specifier, fromHere);
  if (specifier.startsWith(JSX_SOURCE)) return next(ownModule("hosts/cli/load/jsx").href, context);

  const { parentURL } = context;
  if (!specifier.startsWith(".") || !isUsers(parentURL)) return next(specifier, context);
  const found = spellingsOf(specifier).find((it) =>
    statSync(new URL(it, parentURL), { throwIfNoEntry: false })?.isFile(),
  );
  return next(found ?? specifier, context);
}

export function load<T>(url: string, context: Context, next: Next<T>): T | Loaded {
  const loader = isUsers(url) ? LOADERS[extname(new URL(url).pathname)] : undefined;
  // Node loads JSON itself when it is required, or imported `with { type: "json" }`.
  const isForNode =
    loader === "json" && (!context.importAttributes || context.importAttributes.type);
  if (loader === undefined || isForNode) return next(url, context);
  return { format: "module", source: compile(url, loader), shortCircuit: true };
}

function isUsers(url: string | undefined): url is string {
  return url !== undefined && url.startsWith("file:") && !url.includes("/node_modules/");
}

/** The files that TypeScript users mean by `./name.js` and by `./name`. */
function spellingsOf(specifier: string): string[] {
  const stem = specifier.replace(/\.(m?js|jsx)$/, "");
  const extensions = [".tsx", ".ts", ".mts", ".jsx", ".js"];
  const files = [stem, `${stem}/index`].flatMap((it) => extensions.map((ending) => it + ending));
  return [specifier, ...files];
}

function compile(url: string, loader: Loader): string {
  const path = fileURLToPath(url);
  try {
    return transformSync(readFileSync(path, "utf8"), {
      loader,
      format: "esm",
      target: `node${process.versions.node}`,
      sourcefile: url,
      sourcemap: "inline",
      jsx: "automatic",
      jsxDev: true,
      jsxImportSource: JSX_SOURCE,
    }).code;
  } catch (error) {
    const { text, location } = (error as Partial<TransformFailure>).errors?.[0] ?? {};
    if (!location) throw error;
    // A stack is how every other error names its line, and it survives the trip between threads.
    const stack = `SyntaxError: ${text}\n    at ${path}:${location.line}:${location.column + 1}`;
    throw Object.assign(new SyntaxError(text), { stack });
  }
}
