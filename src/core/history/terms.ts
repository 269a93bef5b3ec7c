import { CATALOGUE } from "../ports/prices.js";
import type { Head, KeptPrices } from "./format.js";

/** What a start was given, as far as the inspector needs it. */
export interface Terms {
  readonly prices: KeptPrices["own"] | undefined;
  readonly flags: readonly string[] | undefined;
}

/** Earlier prices only serve for models that the later ones lack, so a few are enough. */
const MAX_KEPT_PRICES = 4;

/** `head` with this start's terms, or undefined if it has them already. */
export function withTerms(
  head: Head,
  { prices = {}, flags = head.flags }: Terms,
): Head | undefined {
  const given: KeptPrices = { own: { ...prices }, ...(CATALOGUE in prices && { listed: true }) };
  const hasPrices = given.listed ?? Object.keys(prices).length > 0;
  const kept = hasPrices
    ? [given, ...(head.prices ?? []).filter((it) => !isSame(it, given))].slice(0, MAX_KEPT_PRICES)
    : head.prices;
  const next = { ...head, prices: kept, flags };
  return isSame([kept, flags], [head.prices, head.flags]) ? undefined : next;
}

function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
