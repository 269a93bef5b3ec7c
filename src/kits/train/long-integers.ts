// Ids are often longer than a number can hold, and two of them that are rounded become one.

export const KEEP_AS_TEXT = "has too many digits for a number: read it with z.coerce.string()";

/** Whether this is the text of an integer that would come back from a number with other digits. */
export function isLongInteger(text: unknown): text is string {
  return typeof text === "string" && /^-?[1-9]\d{15,}$/.test(text) && String(Number(text)) !== text;
}

/** A long integer in a source's value that the schema's output has as a number. */
export function roundedIn(given: unknown, output: unknown): string | undefined {
  if (isLongInteger(given)) return output === Number(given) ? given : undefined;
  if (typeof given !== "object" || given === null || given === output) return undefined;
  if (typeof output !== "object" || output === null) return undefined;
  return Object.entries(given)
    .map(([key, value]) => roundedIn(value, Reflect.get(output, key)))
    .find((it) => it !== undefined);
}
