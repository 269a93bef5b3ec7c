import type { Json } from "../../core/data/value.js";

/** `value` as a model sees it: what `JSON.stringify` keeps, but BigInt and cycles don't throw. */
export function toJson(value: unknown): Json {
  return (copy(value, () => false, []) ?? null) as Json;
}

/** Like {@link toJson}, for the SDK's messages and replies, whose files stay bytes and URLs. */
export function toStorable<T>(value: T): T {
  return copy(value, (it) => it instanceof Uint8Array || it instanceof URL, []) as T;
}

function copy(given: unknown, keep: (value: unknown) => boolean, ancestors: unknown[]): unknown {
  if (typeof given === "string" || given === undefined || keep(given)) return given;
  if (ancestors.includes(given)) return "[circular]";
  const value = hasToJson(given) ? given.toJSON() : given;
  if (typeof value === "function" || typeof value === "symbol") return undefined;
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number") return Number.isFinite(value) ? value : null;
  if (typeof value !== "object" || value === null) return value;
  ancestors.push(given);
  const made = copyMembers(value, keep, ancestors);
  ancestors.pop();
  return made;
}

function copyMembers(
  value: object,
  keep: (value: unknown) => boolean,
  ancestors: unknown[],
): unknown {
  if (Array.isArray(value)) return [...value].map((item) => copy(item, keep, ancestors) ?? null);
  const members: [string, unknown][] = [];
  for (const name of Object.keys(value)) {
    const member = copy((value as Record<string, unknown>)[name], keep, ancestors);
    if (member !== undefined) members.push([name, member]);
  }
  return Object.fromEntries(members);
}

export function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return typeof (value as { toJSON?: unknown } | null | undefined)?.toJSON === "function";
}

/** The bytes of binary data, in any of the forms that a prompt may hold. */
export function bytesOf(value: unknown): Uint8Array | undefined {
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  if (!ArrayBuffer.isView(value)) return undefined;
  return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
}
