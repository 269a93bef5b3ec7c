// Where a table starts, and what its delimiter and its columns' names are.
import { type Layout, tryParse } from "./csv.js";
import type { Fields } from "./fields.js";

/** How many lines are searched for a header, or for the delimiter of a file that has none. */
export const HEAD_LINES = 100;
const DELIMITERS = [",", ";", "\t", "|"];

/** The first line that holds anything is the header. */
export function firstLayout(lines: readonly string[]): Layout {
  // Excel takes a first line such as "sep=;" to name the delimiter, which the header shows anyway.
  const first = lines.findIndex(
    (it, at) => /[^\s,;|"]/.test(it) && (at > 0 || !/^sep=.$/i.test(it)),
  );
  return headerAt(lines, Math.max(first, 0));
}

/** The first line that names the schema's fields, in any letter case, is the header. */
export function layoutNaming(
  { all, required }: Fields,
  lines: readonly string[],
): Layout | undefined {
  for (const at of lines.slice(0, HEAD_LINES).keys()) {
    const header = headerAt(lines, at);
    const free = all.filter((field) => !header.names.includes(field));
    const names = header.names.map((name) =>
      all.includes(name) ? name : (free.find((field) => isAlike(field, name)) ?? name),
    );
    const isNamed = (field: string): boolean => names.includes(field);
    if (required.every(isNamed) && all.some(isNamed)) return { ...header, names };
  }
  return undefined;
}

/** The delimiter is the one that gives the most rows these columns, or else the rarer in prose. */
export function layoutWith(names: readonly string[], lines: readonly string[]): Layout {
  const head = lines.slice(0, HEAD_LINES).join("\n");
  const tables = DELIMITERS.toReversed().map((delimiter) => ({
    delimiter,
    records: tryParse(head, {
      delimiter,
      skip_records_with_error: true,
      skip_records_with_empty_values: true,
    }),
  }));
  const { delimiter, records } = best(
    tables,
    (it) => it.records.filter((cells) => cells.length === names.length).length,
  );
  const hasHeader = names.every((name, at) => isAlike(name, records[0]?.[at] ?? ""));
  return { delimiter, names, line: 1, hasHeader };
}

/** The delimiter is the one that gives the header the most columns. */
function headerAt(lines: readonly string[], at: number): Layout {
  const text = lines.slice(at, at + HEAD_LINES).join("\n");
  const headers = DELIMITERS.map((delimiter) => {
    const [names = []] = tryParse(text, { delimiter, to: 1 });
    return { delimiter, names, line: at + 1, hasHeader: true };
  });
  return best(headers, ({ names }) => names.length);
}

/** The first of those with the highest score. */
function best<T>(choices: readonly T[], score: (choice: T) => number): T {
  return choices.reduce((most, next) => (score(next) > score(most) ? next : most));
}

const isAlike = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();
