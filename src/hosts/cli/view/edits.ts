// What the command says of results that were reused although their code has been edited.
import type { Edit } from "../../../core/data/code.js";
import type { Plan } from "../../../core/workflow/plan.js";
import { cacheWords } from "../cache.js";
import { commandLine, flagWords } from "../command.js";
import { groupBy } from "../patterns.js";
import type { RunFlags } from "../run-flags.js";
import { type StoreFlag, storeWords } from "../store.js";
import { count, note, oneLine, paint } from "./text.js";

const MAX_GROUPS = 5;
const MAX_NAMES = 3;

interface Context {
  readonly runId: string;
  readonly flags: RunFlags & StoreFlag;
  /** The command that runs this run, without `--rerun-edited`. */
  readonly command: string;
}

/** Names the edits, and the two ways on. */
export function noteEdits(edited: Plan["edited"], { runId, flags, command }: Context): void {
  if (edited.length === 0) return;
  for (const line of describeEdits(edited)) note(paint("yellow", line));
  const store = storeWords(flags);
  const reach = [...cacheWords(flags), ...flagWords({ "keep-failures": flags["keep-failures"] })];
  note(oneLine(`  To run the new code: ${command} --rerun-edited`));
  note(oneLine(`  To keep the results: ${commandLine("accept", runId, ...store, ...reach)}`));
}

/** A line for each set of edits, however many steps it concerns. */
export function describeEdits(edited: Plan["edited"]): string[] {
  const groups = groupBy(edited, ({ edits }) => showEdits(edits));
  const largestFirst = [...groups].toSorted(([, a], [, b]) => b.length - a.length);
  const lines = largestFirst.slice(0, MAX_GROUPS).map(([names, [first, ...others]]) => {
    const steps =
      others.length === 0
        ? `${first?.id} keeps`
        : `${count(others.length + 1, "step")}, such as ${first?.id}, keep`;
    return oneLine(`Edited: ${names}. ${steps} what the old code made.`);
  });
  const rest = largestFirst.slice(MAX_GROUPS).flatMap(([, ids]) => ids);
  if (rest.length === 0) return lines;
  return [...lines, `Other edits concern ${count(rest.length, "more step")}. --json lists all.`];
}

/** As in "parse in lib/parse.ts". */
export function showEdits(edits: readonly Edit[]): string {
  const names = edits.slice(0, MAX_NAMES).map(({ name, file }) => `${name} in ${file}`);
  const more = edits.length > MAX_NAMES ? ` and ${count(edits.length - MAX_NAMES)} more` : "";
  return (names.join(", ") || "code") + more;
}
