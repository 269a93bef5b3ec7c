import { parse, stringify } from "devalue";
import { LimitExceededError, type Subject, UnstorableValueError } from "./errors.js";
import { MAX_RESULT_BYTES } from "./limits.js";
import { StoredSize } from "./stored-size.js";
import { classOf, fromBytes, isTypedArray, toBytes } from "./typed-array.js";

/** What JSON can hold. */
export type Json =
  | null
  | boolean
  | number
  | string
  | readonly Json[]
  | { readonly [key: string]: Json };

/**
 * A value as a snapshot keeps it: `value` when plain JSON holds it, so that snapshots stay readable,
 * `encoded` when it needs more (a Date, a Map), and neither for undefined.
 */
export interface Stored {
  readonly value?: Json;
  readonly encoded?: string;
}

/** Deep enough for any real document, and far from the depth at which JSON overflows the stack. */
const MAX_VALUE_DEPTH = 500;

/** Encodes a storable value. */
export function encodeValue(value: unknown, subject: Subject = "The value"): Stored {
  if (value === undefined) return {};
  if (checkStorable(value, subject, MAX_RESULT_BYTES)) return { value: value as Json };
  return { encoded: stringify(value, reducers) };
}

/** The value that {@link encodeValue} was given. */
export function decodeValue(stored: Stored): unknown {
  return stored.encoded === undefined ? stored.value : parse(stored.encoded, revivers);
}

/** Refuses text that is too large to store as one value. */
export function checkSize(text: string, subject: Subject): void {
  // A UTF-16 unit takes at most three bytes, so most texts need no counting.
  if (text.length * 3 <= MAX_RESULT_BYTES) return;
  if (new TextEncoder().encode(text).length <= MAX_RESULT_BYTES) return;
  throw tooLarge(subject);
}

function tooLarge(subject: Subject): LimitExceededError {
  return new LimitExceededError(
    `${subject.toString()} is larger than the limit of 64 MB. Write it to a file and return the path.`,
  );
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  // Comparing with Object.prototype would refuse the objects of another realm, as Jest's are.
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/**
 * Throws, naming the path, unless `root` can be stored. Returns whether plain JSON holds it. It also
 * refuses what is sure to be over `maxBytes`, since encoding that could use up the memory.
 */
export function checkStorable(root: unknown, subject: Subject, maxBytes = Infinity): boolean {
  if (typeof root === "string" && root.length <= maxBytes) return true;
  const size = new StoredSize();
  const path: (string | number)[] = [];
  const ancestors: object[] = [];
  let plain = true;

  function refuse(what: string): never {
    throw new UnstorableValueError(
      `${subject.toString()} cannot be stored: ${showPath(path)} is ${what}. ${adviceFor(root, what)}`,
    );
  }

  function checkPrimitive(value: unknown): void {
    if (typeof value === "function" || typeof value === "symbol") refuse(`a ${typeof value}`);
    if (typeof value === "string" || typeof value === "boolean" || value === null) return;
    plain &&= Number.isFinite(value) && !Object.is(value, -0);
  }

  function checkedMembers(value: object): unknown[] | Record<string, unknown> {
    if (ancestors.includes(value)) refuse("a circular reference");
    if (ancestors.length >= MAX_VALUE_DEPTH) refuse(`nested over ${MAX_VALUE_DEPTH} levels deep`);
    if (Array.isArray(value)) return value;
    if (isPlainObject(value)) {
      return hasSymbolKey(value) ? refuse("an object with a symbol as a key") : value;
    }
    plain = false;
    // A subclass would come back as its base class. Buffer is let through as the bytes it is.
    const name = (value.constructor as { name?: string } | undefined)?.name;
    if (name === "Map" && value instanceof Map) return [...value];
    if (name === "Set" && value instanceof Set) return [...value];
    return isLeaf(value, name) ? [] : refuse(`an instance of ${name || "an unnamed class"}`);
  }

  function visit(key: string | number, value: unknown): void {
    path.push(key);
    if (!size.addIfKnown(value)) {
      const before = size.asJson;
      if (typeof value === "object" && value !== null) {
        const members = checkedMembers(value);
        ancestors.push(value);
        if (Array.isArray(members)) {
          for (let at = 0; at < members.length; at++) visit(at, members[at]);
        } else for (const name of Object.keys(members)) visit(name, members[name]);
        ancestors.pop();
      } else checkPrimitive(value);
      size.add(value, before);
    }
    if (size.withoutRepeats > maxBytes) throw tooLarge(subject);
    path.pop();
  }

  visit("", root);
  if (plain && size.asJson > maxBytes) throw tooLarge(subject);
  return plain;
}

function adviceFor(root: unknown, what: string): string {
  if (what === "an instance of Promise") return "Await it first: for a list, with Promise.all.";
  if (typeof (root as { execute?: unknown }).execute === "function") {
    return "Give the step the work itself: generate(...), not () => generate(...).";
  }
  return "Use what JSON holds, or undefined, BigInt, Date, Map, Set, URL and typed arrays.";
}

function isLeaf(value: object, className: string | undefined): boolean {
  return (
    value instanceof Uint8Array ||
    (isTypedArray(value) && className === classOf(value)) ||
    (className === "Date" && value instanceof Date) ||
    (className === "URL" && value instanceof URL)
  );
}

function hasSymbolKey(value: object): boolean {
  return Object.getOwnPropertySymbols(value).some((key) =>
    Object.prototype.propertyIsEnumerable.call(value, key),
  );
}

/** The first key is the root's own, which has no name. */
function showPath([, ...keys]: readonly (string | number)[]): string {
  const steps = keys.map((key) =>
    typeof key === "string" && /^[a-z_$][\w$]*$/i.test(key)
      ? `.${key}`
      : `[${JSON.stringify(key)}]`,
  );
  return `value${steps.slice(0, 20).join("")}`;
}

export function toBase64(bytes: Uint8Array): string {
  const chunks: string[] = [];
  for (let at = 0; at < bytes.length; at += 8192) {
    // Spreading the bytes would take several times as long.
    chunks.push(Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + 8192)) as string);
  }
  return btoa(chunks.join(""));
}

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

// devalue would store the whole buffer behind a view, and refuses an own "__proto__" key.
const reducers = {
  Bytes: (value: unknown) => value instanceof Uint8Array && [toBase64(value)],
  TypedArray: (value: unknown) => isTypedArray(value) && [classOf(value), toBase64(toBytes(value))],
  Entries: (value: unknown) =>
    isPlainObject(value) && Object.hasOwn(value, "__proto__") && Object.entries(value),
};

const revivers = {
  Bytes: ([text]: [string]) => fromBase64(text),
  TypedArray: ([name, text]: [string, string]) => fromBytes(name, fromBase64(text)),
  Entries: (entries: [string, unknown][]) => Object.fromEntries(entries),
};
