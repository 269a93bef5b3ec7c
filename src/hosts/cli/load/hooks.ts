// Node's module hooks for a user's TypeScript. `register` calls `resolve` and `load` on another
// thread, and `registerHooks` calls `resolve` and `loadSync` on this one.
import { isBuiltin } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { memo } from "../../../adapters/code/memo.js";
import { Resolver } from "../../../adapters/code/source/resolver.js";
import { ownModule } from "../../../adapters/own-files.js";
import { compile, compileSync, JSX_SOURCE, loaderOf } from "./compile.js";

interface Context {
  readonly conditions: readonly string[];
  readonly parentURL?: string;
  readonly importAttributes?: Readonly<Record<string, string | undefined>>;
}

interface Loaded {
  readonly format: "module";
  readonly source: string;
  readonly shortCircuit: true;
}

type Next<T> = (specifier: string, context: Context) => T;

const resolvers = new Map<string, Resolver>();

export function resolve<T>(specifier: string, context: Context, next: Next<T>): T {
  // Hooks and contexts only work if the workflow and this command share one June and one React.
  const fromHere = { ...context, parentURL: import.meta.url };
  if (/^(june|react)(\/|$)/.test(specifier)) return next(specifier, fromHere);
  if (specifier.startsWith(JSX_SOURCE)) return next(ownModule("hosts/cli/load/jsx").href, context);
  return next(usersFile(specifier, context) ?? specifier, context);
}

export async function load<T>(url: string, context: Context, next: Next<T>): Promise<T | Loaded> {
  return isCompiled(url, context) ? loaded(await compile(url)) : next(url, context);
}

export function loadSync<T>(url: string, context: Context, next: Next<T>): T | Loaded {
  return isCompiled(url, context) ? loaded(compileSync(url)) : next(url, context);
}

/** The file of their own that a user means by an import. Packages and links are left to Node. */
function usersFile(specifier: string, { parentURL, conditions }: Context): string | undefined {
  if (!isUsers(parentURL) || isBuiltin(specifier)) return undefined;
  const options = { conditionNames: [...conditions], modules: [], symlinks: false };
  const resolver = memo(resolvers, conditions.join(), () => new Resolver(options));
  const file = resolver.resolve(specifier, fileURLToPath(parentURL));
  if (file === undefined) return undefined;
  const { href } = pathToFileURL(file);
  if (!isUsers(href) && !specifier.startsWith(".")) return undefined;
  return conditions.includes("require") ? file : href + (/\?.*/.exec(specifier)?.[0] ?? "");
}

function isCompiled(url: string, { importAttributes }: Context): boolean {
  const loader = isUsers(url) ? loaderOf(url) : undefined;
  // Node loads JSON itself when it is required, or imported `with { type: "json" }`.
  if (loader === "json") return importAttributes !== undefined && !importAttributes.type;
  return loader !== undefined;
}

function isUsers(url: string | undefined): url is string {
  return url !== undefined && url.startsWith("file:") && !url.includes("/node_modules/");
}

const loaded = (source: string): Loaded => ({ format: "module", source, shortCircuit: true });
