import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { basename, join } from "node:path";
import { memo } from "../memo.js";
import { isInPackage, OWN_PATH, packageOf } from "../packages.js";
import { builtInPart, digestOf, packagePart, type Part } from "../parts.js";
import { withoutBom } from "./lines.js";
import { Module } from "./module.js";
import { Resolver } from "./resolver.js";
import { isCode } from "./syntax.js";

const OWN_FILE = join(OWN_PATH, "index.js");

/** What counts as a whole: a package, a module of Node's, or a file of data. */
export interface Opaque {
  readonly part: Part;
  /** The specifier, unless it changes when a file moves. */
  readonly entry: string;
}

/** The user's files. Its methods throw for one that cannot be found, parsed or trusted. */
export class Project {
  readonly #isTrusted: (file: string, text: string) => boolean;
  readonly #modules = new Map<string, Module>();
  readonly #imports = new Map<string, Module | Opaque>();
  #resolver: Resolver | undefined;

  constructor(isTrusted: (file: string, text: string) => boolean) {
    this.#isTrusted = isTrusted;
  }

  moduleAt(file: string): Module {
    return memo(this.#modules, file, () => new Module(file, this.#read(file)));
  }

  import(specifier: string, from: Module): Module | Opaque {
    return memo(this.#imports, `${from.file}\0${specifier}`, () => {
      if (isBuiltin(specifier)) {
        return { part: builtInPart(specifier.replace(/^node:/, "")), entry: "" };
      }
      const file = this.#resolve(specifier, from.file);
      if (isInPackage(file)) return { part: packagePart(packageOf(file)), entry: specifier };
      return isCode(file) ? this.moduleAt(file) : { part: this.#dataAt(file), entry: "" };
    });
  }

  #resolve(specifier: string, from: string): string {
    // The command lends a project its own June and React, so neither need be installed there.
    if (/^june(\/|$)/.test(specifier)) return OWN_FILE;
    this.#resolver ??= new Resolver({ conditionNames: ["node", "import", "require"] });
    const path = this.#resolver.resolve(specifier, from);
    if (path !== undefined) return path;
    if (specifier === "react" && from !== OWN_FILE) return this.#resolve(specifier, OWN_FILE);
    throw new Error(`${from} imports ${specifier}, which cannot be found.`);
  }

  #dataAt(file: string): Part {
    const text = this.#read(file);
    const data: unknown = file.endsWith(".json") ? JSON.parse(text) : text;
    return { name: basename(file), file, digest: digestOf(data) };
  }

  #read(file: string): string {
    const text = withoutBom(readFileSync(file, "utf8"));
    if (!this.#isTrusted(file, text)) throw new Error(`${file} is not the code that runs.`);
    return text;
  }
}
