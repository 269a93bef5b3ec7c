import { toJsonText } from "../../core/data/json-text.js";

/** Without it, Excel takes UTF-8 for the system's own encoding. */
const BYTE_ORDER_MARK = "\ufeff";
/** What a spreadsheet would run as a formula, in full-width characters too. */
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n'])/;
/** What it would turn into a number, a date, a time or a truth value, as `007` into 7. */
const LITERAL = /^([$€£(.]*\d[\d\s.,:/%)e+-]*|true|false)$/i;

/** Rows as CSV for a spreadsheet. Text that it would take for something else starts with `'`. */
export function toCsv(rows: readonly (readonly unknown[])[]): string {
  return BYTE_ORDER_MARK + rows.map((row) => `${row.map(toCell).join(",")}\r\n`).join("");
}

function toCell(value: unknown): string {
  if (value == null) return "";
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  const json = typeof value === "string" ? undefined : toJsonText(value);
  // A Date, a URL, a BigInt and bytes are strings in JSON.
  const text = (json?.startsWith('"') ? JSON.parse(json) : (json ?? value)) as string;
  const guarded = FORMULA.test(text) || LITERAL.test(text.trim()) ? `'${text}` : text;
  return `"${guarded.replaceAll('"', '""')}"`;
}
