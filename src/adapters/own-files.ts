// Where June's own files are. This module is one folder deep both in src/ and, as a chunk, in dist/.
import { extname } from "node:path";

/** src/ or dist/, whichever is running. */
export const OWN_FOLDER = new URL("../", import.meta.url);

/** A module that is loaded by its path. The build must have it as an entry point. */
export function ownModule(path: string): URL {
  return new URL(path + extname(import.meta.url), OWN_FOLDER);
}
