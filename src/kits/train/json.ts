import { errorInfo } from "../../core/index.js";
import { quote } from "../props.js";
import { isLongInteger } from "./long-integers.js";
import type { Entry, Refuse } from "./rows.js";

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

export function readJsonLines(text: string, refuse: Refuse): Entry[] {
  return text.split("\n").flatMap((line, index) => {
    if (line.trim() === "") return [];
    try {
      return [{ value: parseExactly(line), where: `line ${index + 1}` }];
    } catch (error) {
      const cause = quote(errorInfo(error).message);
      return refuse(`each line must be one whole JSON value, and this is not: ${cause}`, index + 1);
    }
  });
}

export function readJsonArray(text: string, refuse: Refuse): Entry[] {
  const wanted = "a .json file must be one array of rows (with a row on each line, name it .jsonl)";
  let rows: unknown;
  try {
    rows = parseExactly(text);
  } catch (error) {
    return refuse(`${wanted}, and this is not JSON: ${quote(errorInfo(error).message)}`);
  }
  if (!Array.isArray(rows)) return refuse(`${wanted}, but it holds ${quote(rows)}.`);
  return rows.map((value: unknown, index) => ({ value, where: `row ${index + 1}` }));
}

/** Gives an integer that a number would round as text. Node 20 shows a reviver only the number. */
function parseExactly(json: string): unknown {
  const value: unknown = JSON.parse(json);
  const exact = json.replace(STRING_OR_NUMBER, (it) => (isLongInteger(it) ? `"${it}"` : it));
  return exact === json ? value : JSON.parse(exact);
}
