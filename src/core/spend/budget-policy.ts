// The budget policy: spend in, decisions out.
import { BudgetExceededError, quote, UsageError } from "../data/errors.js";
import { charged, total } from "./counts.js";
import type { CheckedBudget } from "./options.js";
import { dearestRates } from "./price-list.js";
import { type RequestEstimate, atWorst, expected, MIN_CAP } from "./request-estimate.js";
import { sumOf, type RequestGroups } from "./request-group.js";

export type BudgetDecision =
  | { readonly kind: "go"; readonly cap: number }
  | { readonly kind: "wait" }
  | { readonly kind: "exceeded" };

/** Keeps rounding from refusing a request that costs exactly what is left. */
const ROUNDING_USD = 1e-12;

/** Decides on a request, given what ended requests used and the most that running ones may use. */
export function decide(
  budget: CheckedBudget,
  ended: RequestGroups,
  running: RequestGroups,
  estimate: RequestEstimate,
): BudgetDecision {
  const alone = largestCap(budget, ended, estimate);
  const least = estimate.flexible ? Math.min(MIN_CAP, estimate.cap) : estimate.cap;
  if (alone < least) return { kind: "exceeded" };
  if (running.length === 0) return { kind: "go", cap: Math.min(estimate.cap, alone) };
  // Running requests mostly use less than they reserved, so waiting is better than a lower cap.
  const fits = largestCap(budget, [...ended, ...running], atWorst(estimate)) >= estimate.cap;
  return fits ? { kind: "go", cap: estimate.cap } : { kind: "wait" };
}

/** A dollar budget can count neither the request nor earlier spend without their prices. */
export function checkPriced(
  { usd, prices }: CheckedBudget,
  ended: RequestGroups,
  estimate: RequestEstimate,
): void {
  if (usd === Infinity) return;
  const paid = ended.filter(({ counts }) => total(charged(counts)) > 0);
  const classes = [estimate.priceClass, ...paid.map(({ priceClass }) => priceClass)];
  const unpriced = classes.find((priceClass) => !prices.priceOf(priceClass, 0));
  if (unpriced === undefined) return;
  const { model, host, serviceTier } = unpriced;
  const role =
    unpriced === estimate.priceClass ? "which it calls" : "which this run called earlier";
  const where = (host ? ` at ${host}` : "") + (serviceTier ? ` in the ${serviceTier} tier` : "");
  throw new UsageError(
    `Step ${quote(estimate.id)} cannot be held to budget.usd: ${quote(model)}, ${role}${where}, has no ` +
      `price. Add ${quote(model)}: { inputPerMillion, outputPerMillion } to budget.prices, or to ` +
      "the command's --prices-file.",
  );
}

export function exceeded(
  budget: CheckedBudget,
  ended: RequestGroups,
  estimate: RequestEstimate,
): BudgetExceededError {
  const { tokens, usd } = totals(budget, ended);
  const limits = [
    budget.tokens < Infinity && `${tokens} of ${budget.tokens} tokens`,
    budget.usd < Infinity && `$${Number(usd.toFixed(6))} of $${budget.usd}`,
  ];
  const output = estimate.flexible ? "room for a reply" : `up to ${estimate.cap} output tokens`;
  const extra =
    estimate.extraOutputTokens > 0 ? `, plus ${estimate.extraOutputTokens} for thinking` : "";
  const error = new BudgetExceededError(
    `Step ${quote(estimate.id)} does not fit in the budget: it needs about ${estimate.inputTokens} input ` +
      `tokens and ${output}${extra}, and the run has used ${limits.filter(Boolean).join(" and ")}. ` +
      "Finished steps are saved: resume with a larger budget to go on.",
  );
  const { inputTokens, outputTokens } = expected(estimate);
  const rates = ratesOf(budget, estimate);
  const needed = {
    tokens: tokens + inputTokens + outputTokens,
    usd: usd + (inputTokens * rates.input + outputTokens * rates.output) / 1e6,
  };
  return Object.defineProperty(error, "needed", { value: needed });
}

/** The output cap that is left for a request once the rest of it is paid for. It may be negative. */
function largestCap(
  budget: CheckedBudget,
  groups: RequestGroups,
  estimate: RequestEstimate,
): number {
  const { tokens, usd } = totals(budget, groups);
  const { input, output } = ratesOf(budget, estimate);
  const usdLeft = budget.usd + ROUNDING_USD - usd - (estimate.inputTokens * input) / 1e6;
  const affordable = usdLeft > 0 ? (usdLeft * 1e6) / output : -1;
  const room = Math.min(budget.tokens - tokens - estimate.inputTokens, affordable);
  return Math.floor(room) - estimate.extraOutputTokens;
}

/** After checkPriced, a price can only be missing where dollars aren't limited. */
function ratesOf(
  { prices }: CheckedBudget,
  estimate: RequestEstimate,
): { input: number; output: number } {
  const price = prices.priceOf(estimate.priceClass, estimate.inputTokens);
  return price ? dearestRates(price) : { input: 0, output: 0 };
}

function totals({ prices }: CheckedBudget, groups: RequestGroups): { tokens: number; usd: number } {
  const costs = groups.flatMap((group) => prices.costOf(group) ?? []);
  return {
    tokens: total(charged(sumOf(groups))),
    usd: costs.reduce((sum, { reported, assumed }) => sum + reported + assumed, 0),
  };
}
