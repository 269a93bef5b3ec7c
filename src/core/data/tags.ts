import { quote, UsageError } from "./errors.js";
import { isPlainObject } from "./value.js";

/** Names and values by which `list` finds a run, such as `{ customer: "acme" }`. */
export type Tags = Readonly<Record<string, string>>;

const MAX_TAGS = 32;
const MAX_LENGTH = 256;

/** `owner` starts the message, as in `The tags of run "a"`. */
export function checkTags(tags: Tags | undefined, owner: string): void {
  if (tags === undefined) return;
  if (!isPlainObject(tags)) {
    throw new UsageError(
      `${owner} must be an object of strings, as in { customer: "acme" }, but are ${quote(tags)}.`,
    );
  }
  const entries = Object.entries(tags);
  if (entries.length > MAX_TAGS) {
    throw new UsageError(`${owner} are ${entries.length}, and the limit is ${MAX_TAGS}.`);
  }
  for (const [name, value] of entries) {
    if (typeof value !== "string") {
      throw new UsageError(`${owner} must be strings, but ${quote(name)} is ${quote(value)}.`);
    }
    if (name === "" || Math.max(name.length, value.length) > MAX_LENGTH) {
      throw new UsageError(
        `${owner} need names of 1 to ${MAX_LENGTH} characters and values of at most ${MAX_LENGTH}, ` +
          `but ${quote(name)} is ${quote(value)}.`,
      );
    }
  }
}

export function hasTags(tags: Tags | undefined, wanted: Tags): boolean {
  return Object.entries(wanted).every(([name, value]) => tags?.[name] === value);
}
