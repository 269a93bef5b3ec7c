import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { OWN_FOLDER } from "../own-files.js";
import { memo } from "./memo.js";

export interface Package {
  readonly name: string;
  readonly version: string;
}

/** June's `src` or `dist`. It is a package even where it is linked, and so not in node_modules. */
export const OWN_PATH = fileURLToPath(OWN_FOLDER);

const packages = new Map<string, Package>();

export function isInPackage(file: string): boolean {
  return /[\\/]node_modules[\\/]/.test(file) || file.startsWith(OWN_PATH);
}

export function packageOf(file: string): Package {
  return memo(packages, file, () => {
    for (const manifest of manifestsAbove(file)) {
      const { name, version } = JSON.parse(readFileSync(manifest, "utf8")) as Partial<Package>;
      // A package.json further down may do no more than set the type of its folder's modules.
      if (name && version) return { name, version };
    }
    throw new Error(`${file} is in no package that has a version.`);
  });
}

/** The nearest folder above a file that has a package.json, or else the working directory. */
export function projectRootOf(file: string | undefined): string {
  const [manifest] = file === undefined ? [] : manifestsAbove(file);
  return manifest === undefined ? process.cwd() : dirname(manifest);
}

function* manifestsAbove(path: string): Generator<string> {
  const folder = dirname(path);
  if (folder === path) return;
  const manifest = join(folder, "package.json");
  if (existsSync(manifest)) yield manifest;
  yield* manifestsAbove(folder);
}
