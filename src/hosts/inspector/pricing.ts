import { listPrice } from "../../adapters/prices/list-price.js";
import type { Usage } from "../../core/data/usage.js";
import type { Head } from "../../core/history/format.js";
import { PriceList } from "../../core/spend/price-list.js";
import { summarize } from "../../core/spend/report.js";
import type { RequestGroup, RequestGroups } from "../../core/spend/request-group.js";

export type Pricing = (groups: RequestGroups) => Usage;

const LIST_PRICES = new PriceList(new Map(), listPrice);

/** The store has only tokens. Each model gets the latest price that a start had for it, or `fallback`. */
export function pricingOf(head: Head | undefined, fallback = LIST_PRICES): Pricing {
  const kept = (head?.prices ?? []).map(
    ({ own, listed }) => new PriceList(new Map(Object.entries(own)), listed && listPrice),
  );
  const costOf = (group: RequestGroup): ReturnType<PriceList["costOf"]> =>
    (kept.find((prices) => prices.costOf(group)) ?? fallback).costOf(group);
  return (groups) => summarize(groups, { costOf });
}
