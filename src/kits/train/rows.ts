import type { StandardSchemaV1 } from "@standard-schema/spec";
import { keyOf, UsageError } from "../../core/index.js";
import { quote } from "../props.js";
import { isLongInteger, KEEP_AS_TEXT, roundedIn } from "./long-integers.js";

/** What a row is for: learning from, choosing between candidates, or the final measurement. */
export type Split = "train" | "validation" | "test";

/** One example of a dataset. */
export interface DatasetRow<T> {
  /** Derived from the row's content. */
  readonly id: string;
  readonly split: Split;
  readonly data: T;
}

/** The rows of a dataset, all together and by split, in the order of their source. */
export interface DatasetRows<T> extends Readonly<Record<Split | "all", readonly DatasetRow<T>[]>> {
  /** How many rows were dropped as repeats. */
  readonly duplicates: number;
}

/** How a source's values become rows. */
export interface RowOptions<T> {
  /** Any Standard Schema, such as zod's. A row's `data` is its output. */
  readonly schema: StandardSchemaV1<unknown, T>;
  /** The shares held out, by default 0.2 each. The rest is for training. */
  readonly splits?: { readonly validation?: number; readonly test?: number };
  /** The part of a row that its id and split come from. By default, all of it. */
  readonly identity?: (data: T) => unknown;
}

/** A value as its source gave it. */
export interface Entry {
  readonly value: unknown;
  /** Where a person would look for it, such as `line 7`. */
  readonly where: string;
}

/** Throws for a fault in a file. */
export type Refuse = (cause: string, line?: number) => never;

/** A dataset cannot be read, or has rows that are wrong. */
export class DatasetError extends UsageError {
  override name = "DatasetError";
}

const MAX_PROBLEMS_SHOWN = 10;

/** Validates, identifies and splits entries. `subject` starts an error's message. */
export async function toRows<T>(
  entries: readonly Entry[],
  { schema, splits, identity = (data) => data }: RowOptions<T>,
  subject: string,
): Promise<DatasetRows<T>> {
  const splitOf = splitter(splits, subject);
  const firsts = new Map<string, { where: string; data: T }>();
  const problems: string[] = [];

  for (const { value, where } of entries) {
    const result = await schema["~standard"].validate(value);
    if (result.issues) {
      problems.push(
        `${where}: ${result.issues.map((issue) => showIssue(issue, value)).join("; ")}`,
      );
      continue;
    }
    const rounded = roundedIn(value, result.value);
    if (rounded !== undefined) {
      problems.push(`${where}: ${quote(rounded)} ${KEEP_AS_TEXT}`);
      continue;
    }
    const id = keyOf(identity(result.value)).slice(0, 16);
    const first = firsts.get(id);
    if (first === undefined) firsts.set(id, { where, data: result.value });
    else if (keyOf(first.data) !== keyOf(result.value)) {
      problems.push(`${where}: has the identity of ${first.where}, but other content`);
    }
  }

  if (problems.length > 0) {
    const shown = problems.slice(0, MAX_PROBLEMS_SHOWN).join("\n");
    throw new DatasetError(
      `${subject} has ${problems.length} bad row(s) to mend or remove:\n${shown}`,
    );
  }
  if (firsts.size === 0) throw new DatasetError(`${subject} has no rows.`);

  const all = Array.from(firsts, ([id, { data }]) => ({ id, split: splitOf(id), data }));
  const only = (split: Split): DatasetRow<T>[] => all.filter((row) => row.split === split);
  return {
    all,
    train: only("train"),
    validation: only("validation"),
    test: only("test"),
    duplicates: entries.length - all.length,
  };
}

function splitter(
  { validation = 0.2, test = 0.2 }: RowOptions<unknown>["splits"] = {},
  subject: string,
): (id: string) => Split {
  if (!(validation >= 0 && test >= 0 && validation + test <= 1)) {
    throw new UsageError(
      `${subject} needs splits that are shares adding up to at most 1, but has validation ` +
        `${quote(validation)} and test ${quote(test)}.`,
    );
  }
  return (id) => {
    const position = Number.parseInt(id.slice(0, 8), 16) / 2 ** 32;
    // Test comes first, so that a change to the validation share never exposes a test row.
    if (position < test) return "test";
    return position < test + validation ? "validation" : "train";
  };
}

export function keysOf({ path = [] }: StandardSchemaV1.Issue): PropertyKey[] {
  return path.map((segment) => (typeof segment === "object" ? segment.key : segment));
}

function showIssue(issue: StandardSchemaV1.Issue, row: unknown): string {
  const { message } = issue;
  const keys = keysOf(issue);
  if (keys.length === 0) return message;
  const name = quote(keys.map(String).join("."));
  const found = keys.reduce((value, key): unknown => Reflect.get(Object(value), key), row);
  if (isLongInteger(found)) return `${name} is ${found} (${message}), which ${KEEP_AS_TEXT}`;
  if (found !== undefined) return `${name} is ${quote(found)} (${message})`;
  return `${name} is missing or empty, in a row with ${Object.keys(Object(row)).map(quote).join(", ")}`;
}
