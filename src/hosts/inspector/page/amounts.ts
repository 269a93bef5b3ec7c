// Sums of usage, as the page needs them.
import type { Usage } from "../../../core/data/usage.js";
import type { Attempt } from "../../../core/history/reader.js";
import { currentSteps, type TreeLine } from "./model.js";

/** The known part of some usage. */
export interface Amount {
  readonly inputTokens: number;
  readonly outputTokens: number;
  /** NaN if a model has no price. */
  readonly usd: number;
  /** Whether there was more, of which nothing is known. */
  readonly isPartial: boolean;
}

/** What `usages` come to without `less`, or undefined of none. */
export function sumOf(usages: readonly (Usage | undefined)[], less?: Usage): Amount | undefined {
  const known = usages.filter((usage) => usage !== undefined);
  if (known.length === 0) return undefined;
  function sum(field: "inputTokens" | "outputTokens" | "usd"): number {
    const part = (usage: Usage): number => (usage.atLeast ?? usage)[field] ?? NaN;
    return known.reduce((total, usage) => total + part(usage), less ? -part(less) : 0);
  }
  return {
    inputTokens: sum("inputTokens"),
    outputTokens: sum("outputTokens"),
    usd: sum("usd"),
    isPartial: known.some(({ atLeast }) => atLeast),
  };
}

/** What a step has used in each start. An attempt's figure includes the earlier ones of its start. */
export function usagesOf(attempts: readonly Attempt[]): Usage[] {
  const known = attempts.flatMap(({ start, usage }) => (usage ? [[start, usage] as const] : []));
  return [...new Map(known).values()];
}

/** What one of `attempts` has used by itself. */
export function usedBy(attempt: Attempt, attempts: readonly Attempt[]): Amount | undefined {
  const before = attempts
    .slice(0, attempts.indexOf(attempt))
    .findLast(({ start, usage }) => start === attempt.start && usage);
  return sumOf([attempt.usage], before?.usage);
}

/** What the results that the latest start reused had cost. */
export function savedBy(lines: readonly TreeLine[]): Amount | undefined {
  const reused = currentSteps(lines).filter(({ status }) => status === "reused");
  return sumOf(reused.map(({ result }) => result?.usage));
}
