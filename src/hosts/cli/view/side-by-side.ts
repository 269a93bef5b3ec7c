import stringWidth from "string-width";
import wrap from "wrap-ansi";
import type { Difference } from "../results.js";
import { count, oneLine, safe } from "./text.js";

const MAX_LINES = 12;
const GUTTER = " │ ";

/** A step's id, and under it each field that differs: the old text on the left, the new on the right. */
export function sideBySide(id: string, fields: readonly Difference[]): string {
  const width = Math.max(20, Math.floor(((process.stdout.columns || 120) - 5 - GUTTER.length) / 2));
  const hasOld = fields.some(({ before }) => before !== undefined);
  const rows = fields.flatMap(({ field, before = "", after = "" }) => {
    const heading = field === "result" ? [] : [`  ${oneLine(field.replace(/^result\./, ""))}`];
    if (!hasOld) return [...heading, ...linesOf(after, 2 * width).map((line) => `    ${line}`)];
    const [left, right] = [linesOf(before, width, after), linesOf(after, width, before)];
    const pairs = Array.from({ length: Math.max(left.length, right.length) }, (_, at) => {
      const old = left[at] ?? "";
      const padding = " ".repeat(Math.max(0, width - stringWidth(old)));
      return `    ${old}${padding}${GUTTER}${right[at] ?? ""}`.trimEnd();
    });
    return [...heading, ...pairs];
  });
  return [oneLine(id) + (fields.length === 0 ? "  (the same)" : ""), ...rows].join("\n");
}

/** As much of the text as fits, from shortly before it parts from `other`. */
function linesOf(text: string, width: number, other = ""): string[] {
  let shared = 0;
  while (shared < text.length && text[shared] === other[shared]) shared++;
  const isFar = shared > 3 * width || text.slice(0, shared).split("\n").length > 3;
  const from = isFar ? Math.max(shared - width, text.lastIndexOf("\n", shared - 1) + 1) : 0;
  const part = (from > 0 ? "…" : "") + text.slice(from, from + (MAX_LINES + 1) * width);
  const lines = wrap(safe(part).replaceAll("\t", "  "), width, { hard: true }).split("\n");
  if (lines.length <= MAX_LINES && text.length - from <= part.length) return lines;
  return [...lines.slice(0, MAX_LINES), `… (${count(text.length, "character")} in all)`];
}
