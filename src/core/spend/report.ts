import { detailsOf, type Usage, type UsageBreakdown } from "../data/usage.js";
import type { PriceList } from "./price-list.js";
import { byModel, merge, sumOf, type RequestGroups } from "./request-group.js";

/** Sums groups up. `partial` says that there is more, of which they have no record. */
export function summarize(
  groups: RequestGroups,
  prices: Pick<PriceList, "costOf">,
  partial = false,
): Usage {
  let usd: number | null = 0;
  for (const group of groups) {
    const cost = prices.costOf(group);
    usd = usd === null || cost === undefined ? null : usd + cost.reported;
  }
  const sum = sumOf(groups);
  const { requests, inputTokens, outputTokens } = sum;
  const known = { inputTokens, outputTokens, ...detailsOf(sum), usd };
  if (sum.unreported === 0 && !partial) return { requests, ...known };
  return { requests, inputTokens: null, outputTokens: null, usd: null, atLeast: known };
}

export function breakDown(
  steps: ReadonlyMap<string, RequestGroups>,
  prices: PriceList,
  partial = false,
): UsageBreakdown {
  const all = merge([...steps.values()]);
  const summarizeEach = (parts: ReadonlyMap<string, RequestGroups>): Record<string, Usage> =>
    Object.fromEntries(Array.from(parts, ([name, part]) => [name, summarize(part, prices)]));
  return {
    total: summarize(all, prices, partial),
    byModel: summarizeEach(byModel(all)),
    byStep: summarizeEach(steps),
  };
}
