import type { SavedFailure } from "../../../core/data/failure.js";
import { groupBy } from "../patterns.js";
import { count, indent, oneLine, safe, table } from "./text.js";

const MAX_KINDS = 5;

/** A failure in full: its error, what caused that, and what the model or its server said. */
export function showFailure(
  id: string,
  { name, message, causes = [], reply }: SavedFailure,
): string {
  const lines = [
    `${name}: ${message}`,
    ...causes.map((cause) => `caused by ${cause.name}: ${cause.message}`),
  ];
  const said = reply === undefined ? [] : ["  raw reply:", indent(safe(reply))];
  return [oneLine(id), indent(safe(lines.join("\n")), "  "), ...said].join("\n");
}

/** How many steps failed, and with which errors most. */
export function countFailures(failures: ReadonlyMap<string, SavedFailure>): string {
  const rows = [...groupBy(failures, ([, { name }]) => name)]
    .toSorted(([, a], [, b]) => b.length - a.length)
    .slice(0, MAX_KINDS)
    .map(([name, group]) => [`  ${count(group.length)}`, name, `such as ${group[0]?.[0]}`]);
  return `${count(failures.size, "failed step")}\n${table(rows)}`;
}
