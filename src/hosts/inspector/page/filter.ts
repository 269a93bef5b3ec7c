// The chips above the tree, and the lines that a filter leaves.
import { currentSteps, type TreeLine } from "./model.js";
import { type Status, STATUSES, type Step } from "./standing.js";

const MARKS = ["cached", "edited", "corrected", "final"] as const;

/** What a step may be besides its status. */
export type Mark = (typeof MARKS)[number];

export function marksOf({ cachedIn, edited, isCorrected, isFinal }: Step): Mark[] {
  const has = {
    cached: cachedIn !== undefined,
    edited: edited !== undefined,
    corrected: isCorrected,
    final: isFinal,
  };
  return MARKS.filter((mark) => has[mark]);
}

export const isMark = (chip: Status | Mark): chip is Mark => MARKS.includes(chip as Mark);

const chipsOf = (step: Step): (Status | Mark)[] => [step.status, ...marksOf(step)];

/** How many of the latest start's steps have each status and each mark. */
export function countChips(lines: readonly TreeLine[]): Map<Status | Mark, number> {
  const counts = new Map([...STATUSES, ...MARKS].map((chip) => [chip, 0]));
  for (const chip of currentSteps(lines).flatMap(chipsOf)) {
    counts.set(chip, (counts.get(chip) ?? 0) + 1);
  }
  return counts;
}

export interface Filter {
  readonly text: string;
  readonly chip: Status | Mark | undefined;
}

export function matching(lines: readonly TreeLine[], { text, chip }: Filter): TreeLine[] {
  const wanted = text.toLowerCase();
  return lines.filter(
    ({ id = "", step }) =>
      id.toLowerCase().includes(wanted) &&
      (!chip || (step !== undefined && !step.isPast && chipsOf(step).includes(chip))),
  );
}

/** While there is a search, its matches and their ancestors. Otherwise, all that is not folded away. */
export function visible(
  lines: readonly TreeLine[],
  filter: Filter,
  collapsed: ReadonlySet<string>,
): TreeLine[] {
  const kept = new Set<TreeLine>();
  for (const match of matching(lines, filter)) {
    for (let line: TreeLine | undefined = match; line && !kept.has(line); line = line.parent) {
      kept.add(line);
    }
  }
  const isSearch = filter.text !== "" || filter.chip !== undefined;
  const isFolded = (line?: TreeLine): boolean =>
    line !== undefined && (collapsed.has(line.key) || isFolded(line.parent));
  return lines.filter((line) => kept.has(line) && (isSearch || !isFolded(line.parent)));
}
