// How spend is saved: one record for each model, in the `spend` table and in a step's `usage`.
import { quote, SnapshotError } from "../data/errors.js";
import { isPlainObject, type Json } from "../data/value.js";
import { decodeCounts, encodeCounts, UNKNOWN } from "./counts.js";
import { byModel, merge, sumOf, type RequestGroups, type RequestGroup } from "./request-group.js";

/** The record of one model. Its totals are at the top, where a June that knows no groups looks. */
export function encodeRecord(groups: RequestGroups): Json {
  const records = groups.map(encodeGroup);
  if (records.length === 1) return records[0] as Json;
  return { ...encodeCounts(sumOf(groups)), groups: records };
}

function encodeGroup({ priceClass, counts }: RequestGroup): Json {
  const record: Record<string, Json> = encodeCounts(counts);
  for (const field of ["host", "serviceTier", "longCache", "batch", "inputOver"] as const) {
    if (priceClass[field] !== undefined) record[field] = priceClass[field];
  }
  return record;
}

/** What {@link encodeRecord} was given, or undefined if `saved` is something else. */
function decodeRecord(model: string, saved: unknown): RequestGroups | undefined {
  const records: unknown = (isPlainObject(saved) ? saved.groups : undefined) ?? [saved];
  if (!Array.isArray(records) || records.length === 0) return undefined;
  const groups = records.map((record) => decodeGroup(model, record));
  return groups.every((group) => group !== undefined) ? merge([groups]) : undefined;
}

function decodeGroup(model: string, saved: unknown): RequestGroup | undefined {
  const counts = decodeCounts(saved);
  if (counts === undefined) return undefined;
  const { host, serviceTier, longCache, batch, inputOver } = saved as Record<string, unknown>;
  const isValid =
    (host === undefined || typeof host === "string") &&
    (serviceTier === undefined || typeof serviceTier === "string") &&
    (longCache === undefined || longCache === true) &&
    (batch === undefined || batch === true) &&
    (inputOver === undefined || typeof inputOver === "number");
  if (!isValid) return undefined;
  return { priceClass: { model, host, serviceTier, longCache, batch, inputOver }, counts };
}

/** The `spend` table, by model, as JSON text. A budget rests on it, so damage is fatal. */
export function decodeSpend(rows: ReadonlyMap<string, string>): RequestGroups {
  return [...rows].flatMap(([model, text]) => {
    const groups = decodeRecord(model, JSON.parse(text));
    if (groups) return groups;
    throw new SnapshotError(
      `The saved spend of ${quote(model)} is not a record that June wrote. ` +
        "Delete it from snapshot.spend to count from zero.",
    );
  });
}

export function encodeStepUsage(groups: RequestGroups): Json {
  const records = [...byModel(groups)].map(([model, own]) => [model, encodeRecord(own)]);
  return Object.fromEntries(records) as Json;
}

/** A step's `usage` only feeds reports, so damage makes it unknown, and is not fatal. */
export function decodeStepUsage(saved: Json): RequestGroups {
  return Object.entries(isPlainObject(saved) ? saved : { unknown: null }).flatMap(
    ([model, record]) =>
      decodeRecord(model, record) ?? [{ priceClass: { model }, counts: UNKNOWN }],
  );
}
