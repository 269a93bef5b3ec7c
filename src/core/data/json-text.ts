import { isTypedArray } from "./typed-array.js";
import { toBase64 } from "./value.js";

/**
 * Any storable value as JSON, for a reader outside June. A BigInt becomes its digits, a Map its
 * entries, a Set or a typed array its members and bytes their base64, where `JSON.stringify` would
 * throw or lose them. It throws as soon as it knows that the text would pass `maxLength`.
 */
export function toJsonText(value: unknown, indent = 0, maxLength = Infinity): string {
  let length = 0;
  function replace(this: Record<string, unknown>, key: string, member: unknown): unknown {
    length += key.length + (typeof member === "string" || isTypedArray(member) ? member.length : 1);
    if (length > maxLength) throw new RangeError(`It has over ${maxLength} characters.`);
    // A Buffer's own toJSON has already turned `member` into something else.
    const original = this[key];
    if (original instanceof Uint8Array) return toBase64(original);
    if (member instanceof Map || member instanceof Set || isTypedArray(member)) return [...member];
    return typeof member === "bigint" ? String(member) : member;
  }
  return JSON.stringify(value ?? null, replace, indent);
}

/**
 * An id as it would appear inside a JSON string. Databases, Temporal's too, cut text at a NUL or
 * refuse it, and turn all lone surrogates into one character.
 */
export function escapeId(id: string): string {
  return /^[\w ./:-]*$/.test(id) ? id : JSON.stringify(id).slice(1, -1);
}
