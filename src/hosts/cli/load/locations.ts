import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import { OWN_FOLDER } from "../../../adapters/own-files.js";

/** A position in a user's file, given as a path or a file URL. Both numbers start at 1. */
export interface SourceLocation {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** A long-lived worker renders ever new ids. */
const MAX_LOCATIONS = 200_000;
const OWN_FOLDERS = ["src", "dist"].map((it) => fileURLToPath(new URL(`../${it}/`, OWN_FOLDER)));

const locations = new Map<string, SourceLocation>();

export function noteLocation(id: string, location: SourceLocation): void {
  if (locations.size >= MAX_LOCATIONS) locations.clear();
  locations.set(id, location);
}

/** Where a step's element is written. The stack of a failed model call has no line of the user's. */
export function locationOfStep(id: string): SourceLocation | undefined {
  const location = locations.get(id);
  if (location !== undefined) return { ...location, file: pathOf(location.file) };
  // The element has the id without the prefixes of its scopes.
  return id.includes("/") ? locationOfStep(id.slice(id.indexOf("/") + 1)) : undefined;
}

/** The frames of an error's stack that are in the user's own files, innermost first. */
export function locationsOfError(error: unknown): SourceLocation[] {
  if (!(error instanceof Error) || typeof error.stack !== "string") return [];
  // A message can hold a model's words, which must not pass for a frame.
  const frames = error.stack
    .replace(error.message, "")
    // Node puts the location of a failed import in a heading, above the message.
    .replace(
      /^(.+:\d+)\n.*\n( *)\^/,
      (_, location: string, pad: string) => `    at ${location}:${pad.length + 1}\n`,
    );
  return [...frames.matchAll(/^ {4}at (?:async )?(?:[^(/\n]* \()?(.+):(\d+):(\d+)\)?$/gm)]
    .map(([, file = "", line, column]) => ({
      file: pathOf(file),
      line: Number(line),
      column: Number(column),
    }))
    .filter(({ file }) => isAbsolute(file) && !/[\\/]node_modules[\\/]/.test(file))
    .filter(({ file }) => !OWN_FOLDERS.some((folder) => file.startsWith(folder)));
}

function pathOf(file: string): string {
  return file.startsWith("file:") ? fileURLToPath(file) : file;
}
