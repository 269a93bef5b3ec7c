import { statSync } from "node:fs";
import nodeModule from "node:module";
import { pathToFileURL } from "node:url";
import { ownModule } from "../../../adapters/own-files.js";
import { quote, UsageError } from "../../../core/data/errors.js";

/** By major version, the first Node whose `registerHooks` works beside other hooks and CommonJS. */
const SOUND_SINCE: Readonly<Record<string, string>> = {
  22: "22.22.3",
  24: "24.11.1",
  25: "25.1.0",
};

let hooksInstalled: Promise<void> | undefined;

/** Imports a user's module, which may be TypeScript or JSX, with no build. */
export async function loadModule(path: string): Promise<Record<string, unknown>> {
  checkFile(path);
  await (hooksInstalled ??= installHooks());
  return (await import(pathToFileURL(path).href)) as Record<string, unknown>;
}

export function checkFile(path: string): void {
  if (statSync(path, { throwIfNoEntry: false })?.isFile()) return;
  throw new UsageError(`There is no file ${quote(path)}. "june init" writes a starter.`);
}

/** Whether a Node can do without `register`, which takes a thread and is deprecated from 25.9. */
export function hasSoundHooks(version: string): boolean {
  const since = SOUND_SINCE[Number.parseInt(version, 10)] ?? "26.0.0";
  return sortable(version) >= sortable(since);
}

const sortable = (version: string): string => version.replace(/\d+/g, (it) => it.padStart(3, "0"));

async function installHooks(): Promise<void> {
  // Node reads the map of each module that it loads from here on, so June's own are spared.
  process.setSourceMapsEnabled(true);
  if (!hasSoundHooks(process.versions.node)) {
    return nodeModule.register(ownModule("hosts/cli/load/hooks"));
  }
  const { resolve, loadSync } = await import("./hooks.js");
  const { registerHooks } = nodeModule as unknown as { registerHooks: (hooks: object) => void };
  registerHooks({ resolve, load: loadSync });
}
