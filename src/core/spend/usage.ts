import { add, entryFor, merge, NOTHING, type Tallies, type Tokens } from "./tally.js";
import type { Price, Prices } from "./options.js";

/** What some model requests used. `null` means unknown: it is never reported as zero. */
export interface Usage {
  /** The requests that were sent, failed and aborted ones included. */
  readonly requests: number;
  readonly inputTokens: number | null;
  readonly outputTokens: number | null;
  /** The cost at `budget.prices`. It is unknown for a model that has no price there. */
  readonly usd: number | null;
  /** Present when the token counts are unknown: the part that is known. */
  readonly atLeast?: {
    readonly inputTokens: number;
    readonly outputTokens: number;
    readonly usd: number | null;
  };
}

/** Usage in total, by model (such as `openai/gpt-5.4-mini`) and by step id. */
export interface UsageBreakdown {
  readonly total: Usage;
  readonly byModel: Readonly<Record<string, Usage>>;
  readonly byStep: Readonly<Record<string, Usage>>;
}

/** Where a run's tokens went. */
export interface RunUsage {
  /** What this start of the run used. */
  readonly spent: UsageBreakdown;
  /** What the steps that it reused had cost when they ran. */
  readonly saved: UsageBreakdown;
  /** What this and every earlier start of the run used, which is what a budget limits. */
  readonly lifetime: Usage;
}

/** What a plan expects to save and to spend. */
export interface PlanUsage {
  /** What the steps that would be reused had cost when they ran. */
  readonly saved: UsageBreakdown;
  /** What the steps that would run had cost the last time. */
  readonly estimate: UsageBreakdown;
  /** The steps that would run and have no last time. They make the estimate's total unknown. */
  readonly unknown: readonly string[];
}

export function cost({ inputTokens, outputTokens }: Tokens, price: Price): number {
  return (inputTokens * price.inputPerMillion + outputTokens * price.outputPerMillion) / 1e6;
}

/** Sums tallies up. `partial` says that there is more, of which they have no record. */
export function summarize(tallies: Tallies, prices: Prices, partial = false): Usage {
  let sum = NOTHING;
  let usd: number | null = 0;
  for (const [model, tally] of tallies) {
    const price = entryFor(prices, model);
    sum = add(sum, tally);
    usd = usd === null || price === undefined ? null : usd + cost(tally, price);
  }
  const { requests, inputTokens, outputTokens } = sum;
  if (sum.unreported === 0 && !partial) return { requests, inputTokens, outputTokens, usd };
  const atLeast = { inputTokens, outputTokens, usd };
  return { requests, inputTokens: null, outputTokens: null, usd: null, atLeast };
}

export function breakDown(
  steps: ReadonlyMap<string, Tallies>,
  prices: Prices,
  partial = false,
): UsageBreakdown {
  const all = merge(steps.values());
  const byModel = [...all].map((entry) => [entry[0], summarize(new Map([entry]), prices)] as const);
  const byStep = [...steps].map(([id, tallies]) => [id, summarize(tallies, prices)] as const);
  return {
    total: summarize(all, prices, partial),
    byModel: Object.fromEntries(byModel),
    byStep: Object.fromEntries(byStep),
  };
}
