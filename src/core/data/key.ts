import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { classOf, isTypedArray, toBytes } from "./typed-array.js";
import { checkStorable } from "./value.js";

/** What a step asks. Two steps with one id are the same work exactly when `cacheKey` is equal. */
export interface Key {
  readonly cacheKey: string;
  /** A digest for each named part of the key, so that June can say which part changed. */
  readonly parts?: Readonly<Record<string, string>>;
  /**
   * Present if the key says all that is asked, so that the result holds under any id, in any run.
   * @internal
   */
  readonly request?: string;
  /**
   * The key that June 0.1 gave this work, where it may have overlooked some of what is asked.
   * @internal
   */
  readonly formerCacheKey?: string;
}

/** Each entry or pause that is later than June 0.1 has one of these, if its former key matters. */
type LaterFields = Partial<Record<"at" | "formerCacheKey" | "lasting" | "failure", unknown>>;

/** Whether June 0.1 saved `record` for the work that has `key` now. */
export function hasFormerKey(record: Key & LaterFields, key: Key): boolean {
  if (record.cacheKey !== key.formerCacheKey) return false;
  return (record.at ?? record.formerCacheKey ?? record.lasting ?? record.failure) === undefined;
}

// Node loads its crypto modules on this read.
const { crypto } = globalThis;
const encoder = new TextEncoder();
/** Making a buffer for a short text costs more than hashing it. */
const scratch = new Uint8Array(12_288);

function toUtf8(text: string): Uint8Array {
  if (text.length * 3 > scratch.length) return encoder.encode(text);
  return scratch.subarray(0, encoder.encodeInto(text, scratch).written);
}

const DIGITS = 14;

/** 14 hex digits of SHA-256. Give it JSON text: raw lone surrogates would all hash alike. */
export function digest(content: string | Uint8Array, digits = DIGITS): string {
  const hash = sha256(typeof content === "string" ? toUtf8(content) : content);
  return toHex(hash, digits);
}

/** A `subarray` would have V8 move the hash off its heap, which adds a third or more to its cost. */
function toHex(hash: Uint8Array, digits: number): string {
  return bytesToHex(hash.slice(0, digits / 2));
}

/** The {@link digest} of a text that is given bit by bit. No bit may end within a surrogate pair. */
export class GrowingDigest {
  readonly #hash = sha256.create();

  add(text: string): void {
    this.#hash.update(toUtf8(text));
  }

  /** The digest if `text` came last. More can still be added in its place. */
  endingWith(text: string): string {
    return toHex(this.#hash.clone().update(toUtf8(text)).digest(), DIGITS);
  }
}

/** Builds a key such as `step:1b0e5c3f9a27d4` from the digests of its named parts. */
export function keyFromParts(kind: string, parts: Readonly<Record<string, string>>): Key {
  const sorted = Object.keys(parts)
    .toSorted()
    .map((name) => [name, parts[name]]);
  return { cacheKey: `${kind}:${digest(JSON.stringify(sorted))}`, parts };
}

/** The names of the parts in which two different keys differ. */
export function changedParts(before: Key, after: Key): string[] {
  const { parts: a } = before;
  const { parts: b } = after;
  if (a === undefined || b === undefined) return ["cacheKey"];
  const changed = Object.keys({ ...a, ...b }).filter((name) => a[name] !== b[name]);
  return changed.length > 0 ? changed : ["cacheKey"];
}

/**
 * A cache key for any storable data, by content. The order of an object's properties and its
 * undefined properties don't count; the order of an array, a Map or a Set does.
 */
export function keyOf(data: unknown): string {
  checkStorable(data, "The data given to keyOf");
  return digest(canonical(data), 32);
}

function canonical(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return `[${Array.from(value, canonical).join(",")}]`;
  if (value instanceof Date) return `Date(${value.getTime()})`;
  if (value instanceof URL) return `URL(${JSON.stringify(value.href)})`;
  if (value instanceof Uint8Array) return `Bytes(${digest(value, 64)})`;
  if (isTypedArray(value)) return `${classOf(value)}(${digest(toBytes(value), 64)})`;
  if (value instanceof Map) return `Map${canonical([...value])}`;
  if (value instanceof Set) return `Set${canonical([...value])}`;
  const members = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, member]) => `${JSON.stringify(name)}:${canonical(member)}`);
  return `{${members.join(",")}}`;
}

/** A random token of 32 hex digits. */
export function randomToken(): string {
  return crypto.randomUUID().replaceAll("-", "");
}
