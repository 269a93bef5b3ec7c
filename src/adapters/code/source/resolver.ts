// The command's loader resolves imports here too, so the file that is tracked is the file that runs.
import type { NapiResolveOptions, ResolverFactory, TsconfigCompilerOptions } from "oxc-resolver";
import { library } from "../libraries.js";

const EXTENSIONS = [".tsx", ".ts", ".mts", ".jsx", ".js", ".mjs"];

/** What the tsconfig of a file says, with all that it extends, or why it cannot be read. */
export interface Tsconfig {
  readonly options: TsconfigCompilerOptions;
  readonly problem?: string;
}

/** Finds files by TypeScript's rules. A tsconfig that cannot be read counts as none. */
export class Resolver {
  readonly #configured: ResolverFactory;
  readonly #plain: ResolverFactory;

  constructor(options: NapiResolveOptions) {
    const { ResolverFactory } = library("oxc-resolver");
    const rules = {
      extensions: [...EXTENSIONS, ".json"],
      extensionAlias: { ".js": EXTENSIONS, ".jsx": EXTENSIONS, ".mjs": [".mts", ".mjs"] },
      ...options,
    };
    this.#configured = new ResolverFactory({ ...rules, tsconfig: "auto" });
    this.#plain = new ResolverFactory(rules);
  }

  /** The file that an import in the file `from` means, without any query. */
  resolve(specifier: string, from: string): string | undefined {
    const request = specifier.replace(/\?.*/, "");
    const { path } = this.#configured.resolveFileSync(escaped(from), request);
    // `paths` may give a package other types, and its code is still the package's.
    if (path !== undefined && !/\.d\.[cm]?ts$/.test(path)) return path;
    return this.#plain.resolveFileSync(from, request).path;
  }

  tsconfigOf(file: string): Tsconfig {
    try {
      const found = this.#configured.findTsconfigSync(escaped(file));
      return { options: found?.tsconfig.compilerOptions ?? {} };
    } catch (error) {
      return { options: {}, problem: (error as Error).message };
    }
  }
}

/** Or else the library finds no tsconfig in a folder such as `C#`. */
const escaped = (path: string): string => path.replaceAll("#", "\0#");
