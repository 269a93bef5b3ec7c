// A resume of a long chat asks for the key of every turn, and each turn's prompt has all the messages
// before it. Hashing each anew would be quadratic, so a hash goes on from where the last one stopped.
import { digest, GrowingDigest } from "../../core/data/key.js";
import { isPlainObject } from "../../core/data/value.js";
import { canonical } from "./canonical.js";

interface Hashed {
  /** Copies, since whoever owns the messages may change them. They share their strings. */
  readonly messages: unknown[];
  readonly digest: GrowingDigest;
}

/** By a conversation's first message. */
const latest = new WeakMap<object, Hashed>();

/** The digest of a prompt's canonical text. */
export function digestOfPrompt(prompt: unknown): string {
  if (!Array.isArray(prompt)) return digestOfWhole(prompt);
  const messages: unknown[] = prompt;
  const [first] = messages;
  const known = isPlainObject(first) ? latest.get(first) : undefined;
  const goesOn =
    known &&
    known.messages.length <= messages.length &&
    known.messages.every((copy, at) => isSame(copy, messages[at]));
  const added = messages.slice(goesOn ? known.messages.length : 0).map((it) => copyOf(it));
  if (!isPlainObject(first) || added.includes(NO_COPY)) return digestOfWhole(prompt);

  const hashed = (goesOn && known) || { messages: [], digest: new GrowingDigest() };
  for (const message of added) {
    hashed.digest.add(
      (hashed.messages.push(message) === 1 ? "[" : ",") + (canonical(message) ?? "null"),
    );
  }
  latest.set(first, hashed);
  return hashed.digest.endingWith("]");
}

function digestOfWhole(prompt: unknown): string {
  return digest(canonical(prompt, true) ?? "");
}

const NO_COPY = Symbol("no copy");
/** It is only there to stop at a cycle. */
const MAX_DEPTH = 50;

/** Only plain data can be compared later. Bytes, say, may have changed in place. */
function copyOf(value: unknown, depth = 0): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (depth > MAX_DEPTH || !(Array.isArray(value) || isPlainObject(value))) return NO_COPY;
  const entries: [string, unknown][] = [];
  for (const [name, member] of Object.entries(value)) {
    const copy = copyOf(member, depth + 1);
    if (copy === NO_COPY) return NO_COPY;
    entries.push([name, copy]);
  }
  const members = Object.fromEntries(entries);
  return Array.isArray(value) ? Array.from(value, (_, at) => members[at]) : members;
}

function isSame(copy: unknown, value: unknown): boolean {
  if (typeof copy !== "object" || copy === null) return copy === value;
  if (Array.isArray(copy)) {
    if (!Array.isArray(value) || value.length !== copy.length) return false;
    return copy.every((it, at) => isSame(it, value[at]));
  }
  if (!isPlainObject(value)) return false;
  const members = copy as Record<string, unknown>;
  for (const name in members) if (!isSame(members[name], value[name])) return false;
  for (const name in value) if (!Object.hasOwn(members, name)) return false;
  return true;
}
