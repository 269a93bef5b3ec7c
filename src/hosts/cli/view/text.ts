import { styleText } from "node:util";
import { isModelResult } from "../../../adapters/ai/is-result.js";
import { toJsonText } from "../../../core/data/json-text.js";
import type { Usage } from "../../../core/data/usage.js";

// Control characters, and the bidirectional overrides that make text read as other text.
const CONTROLS = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Text that cannot command a terminal. Line breaks and tabs stay, other controls are spelt out. */
export function safe(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(CONTROLS, (it) => (it === "\n" || it === "\t" ? it : spell(it)));
}

/** Like `safe`, and on one line. */
export function oneLine(text: string): string {
  return text.replace(CONTROLS, spell);
}

/** The JSON escape of a control character. */
function spell(control: string): string {
  return control === "\n" ? "\\n" : `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Any storable value as JSON that is safe to print. */
export function showJson(value: unknown, indent = 2): string {
  return safe(toJsonText(value, indent));
}

/** A result as people want to read it: text as it is, a model's answer alone, the rest as JSON. */
export function showResult(value: unknown): string {
  if (typeof value === "string") return safe(value);
  return isModelResult(value) ? showResult(value.output ?? value.text) : showJson(value);
}

export function indent(text: string, margin = "  | "): string {
  return text.replace(/^/gm, margin);
}

/** Writes a line to stdout, which is for results. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** Writes a line to stderr, which is for everything else. */
export function note(text: string): void {
  process.stderr.write(`${text}\n`);
}

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

/** Styles text for stderr, if that is a terminal and `NO_COLOR` isn't set. */
export function paint(style: Style, text: string): string {
  if (!process.stderr.isTTY || process.env.NO_COLOR || text === "") return text;
  return styleText(style, text, { stream: process.stderr });
}

/** Aligned columns. One very long cell doesn't widen its column. */
export function table(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map(oneLine));
  const widths: number[] = [];
  for (const row of cells) {
    row.forEach(({ length }, at) => (widths[at] = Math.max(widths[at] ?? 0, Math.min(length, 60))));
  }
  const lines = cells.map((row) => row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join("  "));
  return lines.map((line) => line.trimEnd()).join("\n");
}

export function count(amount: number, noun = ""): string {
  const digits = amount.toLocaleString("en-US");
  return noun === "" ? digits : `${digits} ${noun}${amount === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  if (ms >= 3_600_000) {
    return `${Math.floor(ms / 3_600_000)} h ${Math.floor((ms % 3_600_000) / 60_000)} min`;
  }
  return `${Math.floor(ms / 60_000)} min ${Math.floor((ms % 60_000) / 1000)} s`;
}

/** Local time, as in 2026-03-01 14:05:09. */
export function moment(ms: number): string {
  return new Date(ms).toLocaleString("sv-SE");
}

/** The tokens that are known to have been used. */
export function tokensOf(usage: Usage): number {
  const { inputTokens, outputTokens } = usage.atLeast ?? usage;
  return (inputTokens ?? 0) + (outputTokens ?? 0);
}

export function dollars(usd: number): string {
  return `$${usd.toFixed(usd < 1 ? 4 : 2)}`;
}

/** To two digits, which is more than an estimate is good for. */
export function showEstimate(usage: Pick<Usage, "inputTokens" | "outputTokens" | "usd">): string {
  const round = (amount: number): number => Number(amount.toPrecision(2));
  const tokens = count(round((usage.inputTokens ?? 0) + (usage.outputTokens ?? 0)), "token");
  const cents = { minimumFractionDigits: 2, maximumFractionDigits: 8 };
  return `about ${tokens}${usage.usd ? ` ($${round(usage.usd).toLocaleString("en-US", cents)})` : ""}`;
}

export function showUsage(usage: Usage): string {
  const { usd, cacheReadTokens } = usage.atLeast ?? usage;
  const asides = [
    cacheReadTokens ? `${count(cacheReadTokens)} cached` : "",
    usd ? dollars(usd) : "",
  ].filter(Boolean);
  const amounts =
    count(tokensOf(usage), "token") + (asides.length > 0 ? ` (${asides.join(", ")})` : "");
  return usage.atLeast ? `at least ${amounts}` : amounts;
}
