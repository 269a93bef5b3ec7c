import { BudgetExceededError } from "../../../core/data/errors.js";
import type { RunFlags } from "../run-flags.js";

/** The limits that stopped a run with `error`, doubled, or raised further if its next request needs that. */
export function largerBudget(flags: RunFlags, error: unknown): RunFlags | undefined {
  if (!(error instanceof BudgetExceededError && error.needed)) return undefined;
  const needs = { "budget-tokens": error.needed.tokens, "budget-usd": error.needed.usd };
  const raised = Object.entries(needs).flatMap(([name, needed]) => {
    const limit = Number(flags[name as keyof typeof needs] ?? Infinity);
    return limit < needed ? [[name, roundedUp(Math.max(2 * limit, needed))] as const] : [];
  });
  return Object.fromEntries(raised);
}

/** To two significant digits. */
function roundedUp(amount: number): string {
  const format = { maximumSignificantDigits: 2, roundingMode: "ceil", useGrouping: false } as const;
  return amount.toLocaleString("en-US", format);
}
