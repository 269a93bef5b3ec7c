import { readFileSync, statSync } from "node:fs";
import { errorInfo, LimitExceededError, quote, UsageError } from "../../core/data/errors.js";
import { MAX_RESULT_BYTES } from "../../core/data/limits.js";

export function readJson(path: string, maxBytes?: number): unknown {
  return parseJson(readText(path, maxBytes), path);
}

/** `source` says where the text came from, as in `--props`. */
export function parseJson(text: string, source: string): unknown {
  if (text.trim() === "") throw new UsageError(`${source} is empty, and should hold JSON.`);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new UsageError(`${source} is not valid JSON: ${errorInfo(error).message}`);
  }
}

/** Reads UTF-8, or UTF-16 with a byte order mark. Any other encoding would be a guess. */
export function readText(path: string, maxBytes = MAX_RESULT_BYTES): string {
  const bytes = readBytes(path, maxBytes);
  if (bytes === undefined) {
    throw new LimitExceededError(
      `${path} is larger than the limit of ${maxBytes / 2 ** 20} MB. Keep large data in files that the workflow reads.`,
    );
  }
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)];
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    if (!text.includes("\0")) return text.replace(/\r\n?/g, "\n");
  } catch {
    // Reported below, like text that decodes to NULs.
  }
  throw new UsageError(`${path} is not UTF-8, or UTF-16 with a byte order mark. Save it as UTF-8.`);
}

/** Undefined if there are too many. */
function readBytes(path: string, maxBytes: number): Buffer | undefined {
  try {
    return statSync(path).size > maxBytes ? undefined : readFileSync(path);
  } catch (error) {
    throw new UsageError(`Cannot read ${quote(path)}: ${errorInfo(error).message}`);
  }
}
