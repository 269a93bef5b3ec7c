import { CsvError, type Options, parse } from "csv-parse/sync";
import { quote } from "../props.js";
import type { Entry, Refuse } from "./rows.js";

/** How a table is laid out. */
export interface Layout {
  readonly delimiter: string;
  readonly names: readonly string[];
  /** The line that the table starts on, from 1. What is above it is left out. */
  readonly line: number;
  readonly hasHeader: boolean;
}

interface CsvRecord {
  readonly cells: readonly string[];
  readonly line: number;
}

const LENIENT = { trim: true, relax_column_count: true } satisfies Options;

export function readCsv(lines: readonly string[], layout: Layout, refuse: Refuse): Entry[] {
  const { names, hasHeader } = layout;
  const repeated = names.find((name, at) => name !== "" && names.indexOf(name) < at);
  if (repeated !== undefined) refuse(`two columns are named ${quote(repeated)}.`, layout.line);
  // pandas and R save their index before the columns, and give it no name.
  const firstNamed = names.findIndex((name) => name !== "");

  return recordsOf(lines, layout, refuse)
    .slice(hasHeader ? 1 : 0)
    .flatMap(({ cells, line }) => {
      // An empty cell is left out, lest a schema that coerces should read it as 0.
      const filled = cells.flatMap((cell, at) =>
        cell === "" || at < firstNamed ? [] : [[names[at], cell] as const],
      );
      const stray = filled.find(([name]) => !name);
      if (stray !== undefined) {
        refuse(
          `the cell ${quote(stray[1])} has no column name in ` +
            `${hasHeader ? `line ${layout.line}` : "the prop columns"}. Every column needs a ` +
            "name, and a cell that holds the delimiter needs quotes.",
          line,
        );
      }
      return filled.length > 0
        ? [{ value: Object.fromEntries(filled), where: `line ${line}` }]
        : [];
    });
}

/** The cells of the first records of a text, or none if it is not CSV with these options. */
export function tryParse(text: string, options: Options): string[][] {
  try {
    return parse(text, { ...LENIENT, ...options }).map(tidy);
  } catch (error) {
    if (error instanceof CsvError) return [];
    throw error;
  }
}

/** The records that aren't blank, each with the line that it starts on. */
function recordsOf(lines: readonly string[], layout: Layout, refuse: Refuse): CsvRecord[] {
  const { delimiter, line: first } = layout;
  const records: CsvRecord[] = [];
  let line = first;
  const refuseQuote = (): never =>
    refuse(
      'a quote is out of place. Put the whole cell in quotes, and write each " in it as "".',
      line,
    );

  try {
    parse(lines.slice(first - 1).join("\n"), {
      ...LENIENT,
      delimiter,
      relax_quotes: true,
      on_record(record, info) {
        const next = first + info.lines;
        // A quote inside a cell is text, but one that opens it and isn't closed can swallow rows.
        if (record.some((cell) => cell.startsWith('"'))) {
          const text = lines.slice(line - 1, next - 1).join("\n");
          if (tryParse(text, { delimiter }).length === 0) refuseQuote();
        }
        const cells = tidy(record);
        if (cells.some((cell) => cell !== "")) records.push({ cells, line });
        line = next;
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    refuseQuote();
  }
  return records;
}

const tidy = (cells: readonly string[]): string[] => cells.map((cell) => cell.trim().normalize());
