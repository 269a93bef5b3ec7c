// What a run's steps have come to, as people read, compare and export it.
import { isDeepStrictEqual } from "node:util";
import { isModelResult } from "../../adapters/ai/is-result.js";
import { quote, UsageError } from "../../core/data/errors.js";
import type { SavedFailure } from "../../core/data/failure.js";
import { toJsonText } from "../../core/data/json-text.js";
import { rowsToSnapshot, type Snapshot } from "../../core/data/snapshot.js";
import { decodeValue, isPlainObject } from "../../core/data/value.js";
import type { Store } from "../../core/ports/store.js";
import { select } from "./patterns.js";

export const stepsFlag = {
  steps: { value: "<pattern>", help: "Only the steps whose ids match, as in 'summary-*'" },
} as const;

/** A step's latest outcome. Of a model call's result it has the answer alone. */
export interface StepResult {
  readonly result?: unknown;
  readonly error?: SavedFailure;
  readonly corrected?: true;
}

export function answerOf(value: unknown): unknown {
  return isModelResult(value) ? (value.output === undefined ? value.text : value.output) : value;
}

export function failuresOf({ pauses = {} }: Pick<Snapshot, "pauses">): Map<string, SavedFailure> {
  return new Map(
    Object.entries(pauses).flatMap(([id, { failure }]) =>
      failure ? [[id, failure] as const] : [],
    ),
  );
}

export async function readFailures(
  store: Store,
  runId: string,
): Promise<Map<string, SavedFailure>> {
  return failuresOf(rowsToSnapshot("", await store.rows(runId, "pauses")));
}

/** A step that has failed may still have the result of an earlier request, which is not its outcome. */
export function resultsOf(snapshot: Snapshot): Map<string, StepResult> {
  const results = new Map<string, StepResult>();
  for (const [id, entry] of Object.entries(snapshot.steps)) {
    const corrected = entry.correction !== undefined || undefined;
    results.set(id, { result: answerOf(decodeValue(entry)), corrected });
  }
  for (const [id, error] of failuresOf(snapshot)) results.set(id, { error });
  return results;
}

/** The ids that `--steps` chooses, with `row-9` before `row-10`. */
export function chooseSteps(ids: Iterable<string>, pattern: string | undefined): string[] {
  const chosen = pattern === undefined ? [...ids] : select(pattern, new Set(ids));
  if (pattern !== undefined && chosen.length === 0) {
    throw new UsageError(`No step matches ${quote(pattern)}. "june show" lists a run's steps.`);
  }
  return chosen.toSorted(new Intl.Collator("en", { numeric: true }).compare);
}

/** An outcome by field: `result.title` for each field of an object, or else `result` or `error`. */
export function fieldsOf({ result, error }: StepResult): Map<string, unknown> {
  if (error) return new Map([["error", `${error.name}: ${error.message}`]]);
  const fields = isPlainObject(result) ? Object.entries(result) : [];
  if (fields.length === 0) return new Map([["result", result]]);
  return new Map(fields.map(([name, value]) => [`result.${name}`, value]));
}

/** A field on which two outcomes differ, as text. A side that lacks it is undefined. */
export interface Difference {
  readonly field: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
}

export function differences(
  before: StepResult | undefined,
  after: StepResult | undefined,
): Difference[] {
  const a = before ? fieldsOf(before) : new Map<string, unknown>();
  const b = after ? fieldsOf(after) : new Map<string, unknown>();
  return [...new Set([...a.keys(), ...b.keys()])]
    .filter(
      (field) => a.has(field) !== b.has(field) || !isDeepStrictEqual(a.get(field), b.get(field)),
    )
    .map((field) => {
      // "1" and 1 would read alike.
      const isText = [a, b].every(
        (side) => !side.has(field) || typeof side.get(field) === "string",
      );
      const textOf = (side: typeof a): string | undefined =>
        side.has(field) && !isText
          ? toJsonText(side.get(field))
          : (side.get(field) as string | undefined);
      return { field, before: textOf(a), after: textOf(b) };
    });
}
