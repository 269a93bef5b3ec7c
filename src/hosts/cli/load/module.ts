import { statSync } from "node:fs";
import nodeModule from "node:module";
import { pathToFileURL } from "node:url";
import { ownModule } from "../../../adapters/own-files.js";
import { quote, UsageError } from "../../../core/data/errors.js";

let hooksInstalled: Promise<void> | undefined;

/** Imports a user's module, which may be TypeScript or JSX, with no tsconfig and no build. */
export async function loadModule(path: string): Promise<Record<string, unknown>> {
  checkFile(path);
  await (hooksInstalled ??= installHooks());
  return (await import(pathToFileURL(path).href)) as Record<string, unknown>;
}

export function checkFile(path: string): void {
  if (statSync(path, { throwIfNoEntry: false })?.isFile()) return;
  throw new UsageError(`There is no file ${quote(path)}. "june init" writes a starter.`);
}

async function installHooks(): Promise<void> {
  // Node 22.15 added `registerHooks`, which needs no second thread and replaces `register`.
  const { registerHooks } = nodeModule as { registerHooks?: (hooks: object) => void };
  if (registerHooks) registerHooks(await import("./hooks.js"));
  else nodeModule.register(ownModule("hosts/cli/load/hooks"));
}
