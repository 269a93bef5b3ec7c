// Spend is kept as tokens, not dollars, so that a resume can price it anew. Requests are added up
// only with those that have the same rates, which makes a sum cost just what its requests do.
import type { BillingTerms } from "../ports/meter.js";
import { add, isNothing, NOTHING, part, type Counts } from "./counts.js";

/** What requests have in common if they are charged at the same rates. */
export interface PriceClass extends BillingTerms {
  /** The name that `modelName` gives. */
  readonly model: string;
  /** The highest size at which rates change that their input exceeded. */
  readonly inputOver?: number;
}

/** Some requests of one price class, and what they used. */
export interface RequestGroup {
  readonly priceClass: PriceClass;
  readonly counts: Counts;
}

/** At most one group for each price class. There are few, so a list is searched quickly. */
export type RequestGroups = readonly RequestGroup[];

export const NO_GROUPS: RequestGroups = [];

/** The groups with `group` added, or taken away. */
export function addGroup(
  groups: RequestGroups,
  { priceClass, counts }: RequestGroup,
  sign: 1 | -1 = 1,
): RequestGroups {
  const found = groups.findIndex((each) => isSame(each.priceClass, priceClass));
  const at = found < 0 ? groups.length : found;
  const sum = add(groups[at]?.counts ?? NOTHING, counts, sign);
  if (isNothing(sum)) return groups.toSpliced(at, 1);
  return groups.toSpliced(at, 1, { priceClass, counts: sum });
}

function isSame(a: PriceClass, b: PriceClass): boolean {
  return (
    a.model === b.model &&
    a.host === b.host &&
    a.serviceTier === b.serviceTier &&
    a.longCache === b.longCache &&
    a.batch === b.batch &&
    a.inputOver === b.inputOver
  );
}

export function addGroups(groups: RequestGroups, more: RequestGroups): RequestGroups {
  return more.reduce((sum, group) => addGroup(sum, group), groups);
}

export function merge(all: readonly RequestGroups[]): RequestGroups {
  return all.reduce(addGroups, NO_GROUPS);
}

/** Shares in proportion to `weights`. They are whole numbers, and add up to the groups exactly. */
export function divideGroups(groups: RequestGroups, weights: readonly number[]): RequestGroups[] {
  const whole = weights.reduce((sum, weight) => sum + weight, 0);
  let before = 0;
  return weights.map((weight) => {
    const [from, to] = [before / whole, (before += weight) / whole];
    return groups.map(({ priceClass, counts }) => ({
      priceClass,
      counts: add(part(counts, to), part(counts, from), -1),
    }));
  });
}

export function sumOf(groups: RequestGroups): Counts {
  return groups.reduce((sum, { counts }) => add(sum, counts), NOTHING);
}

export function byModel(groups: RequestGroups): Map<string, RequestGroups> {
  const models = new Map<string, RequestGroups>();
  for (const group of groups) {
    const { model } = group.priceClass;
    models.set(model, [...(models.get(model) ?? []), group]);
  }
  return models;
}
