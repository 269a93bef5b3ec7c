// Checks an answer against its wait's JSON Schema. Most waits have none, so the validator is loaded on use.
import type { Schema, Validator } from "@cfworker/json-schema";
import type { Json } from "./value.js";

let loaded: typeof Validator | undefined;

export function isValidatorLoaded(): boolean {
  return loaded !== undefined;
}

export async function loadValidator(): Promise<void> {
  loaded = (await import("@cfworker/json-schema")).Validator;
}

/** Where and how `data` fails to fit `schema`, if it does. It needs {@link loadValidator} first. */
export function findMisfit(data: unknown, schema: Json): string | undefined {
  const validator = new (loaded as typeof Validator)(structuredClone(schema) as Schema, "7");
  const problem = validator.validate(asJson(data)).errors.at(-1);
  return problem && `at ${problem.instanceLocation}: ${problem.error}`;
}

/** The validator throws on undefined and BigInt, which a storable value may hold. */
function asJson(data: unknown): unknown {
  const text = JSON.stringify(data ?? null, (_, it: unknown) =>
    typeof it === "bigint" ? Number(it) : it,
  );
  return JSON.parse(text);
}
