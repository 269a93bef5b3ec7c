// Numbers, times and usage as the page writes them.
import type { Amount } from "./amounts.js";

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
] as const;

const whole = new Intl.NumberFormat("en-US");
const short = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const cents = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
const dateAndTime = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "medium",
});

export const digits = (amount: number): string => whole.format(amount);

export const plural = (amount: number, noun: string): string =>
  `${digits(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export const date = (at: number): string => dateAndTime.format(at);

export function span(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms >= size) ?? ["ms", 1];
  return `${short.format(Math.max(ms, 0) / size)} ${unit}`;
}

export function ago(at: number): string {
  const ms = Date.now() - at;
  const [unit, size] = UNITS.find(([, size]) => ms >= size) ?? ["s"];
  return unit === "s" ? "just now" : `${Math.floor(ms / size)} ${unit} ago`;
}

/** To the cent, or finer where cents would say little. */
const dollars = (usd: number): string =>
  usd > 0 && usd < 0.0995 ? `$${short.format(usd)}` : cents.format(usd);

const atLeast = ({ isPartial }: Amount): string => (isPartial ? "at least " : "");

/** Dollars, if they are known, and tokens. What is unknown is never shown as zero. */
export function spending(amount: Amount): string {
  const { inputTokens, outputTokens, usd } = amount;
  if (amount.isPartial && inputTokens + outputTokens === 0) return "Usage unknown";
  const price = Number.isNaN(usd) ? "" : `${dollars(usd)} · `;
  return `${atLeast(amount)}${price}${digits(inputTokens)} tokens in, ${digits(outputTokens)} out`;
}

/** Dollars or, with no price, tokens. */
export function cost(amount: Amount): string {
  const { inputTokens, outputTokens, usd } = amount;
  const sum = Number.isNaN(usd) ? plural(inputTokens + outputTokens, "token") : dollars(usd);
  return atLeast(amount) + sum;
}

/** Spells out the overrides that would make a request read as other text than it is. */
export function literal(text: string): string {
  return text.replace(
    /[\u202a-\u202e\u2066-\u2069]/g,
    (it) => `\\u${it.charCodeAt(0).toString(16)}`,
  );
}
