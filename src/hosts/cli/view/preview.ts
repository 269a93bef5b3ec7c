import { isTypedArray } from "../../../core/data/typed-array.js";
import { isPlainObject } from "../../../core/data/value.js";
import { showResult } from "./text.js";

const LENGTH = 70;
/** Each member takes three characters or more, so no more of them can show. */
const MAX_MEMBERS = 25;

/** The start of a result, on one line. Only that much is written out, however large the result is. */
export function preview(result: unknown): string {
  const text = showResult(startOf(result)).replace(/\s+/g, " ");
  return text.length > LENGTH ? `${text.slice(0, LENGTH)}…` : text;
}

function startOf(value: unknown): unknown {
  if (typeof value === "string") return value.slice(0, 10 * LENGTH);
  if (value instanceof Uint8Array) return value.subarray(0, LENGTH);
  if (isTypedArray(value)) return value.subarray(0, MAX_MEMBERS);
  if (Array.isArray(value)) return value.slice(0, MAX_MEMBERS).map(startOf);
  if (!isPlainObject(value)) return value;
  const fields = Object.entries(value).slice(0, MAX_MEMBERS);
  return Object.fromEntries(fields.map(([name, it]) => [name, startOf(it)]));
}
