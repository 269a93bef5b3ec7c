// A run as the lines of the tree.
import type { TreeNode } from "../../../core/history/format.js";
import type { History } from "../../../core/history/reader.js";
import { type Evidence, type Status, STATUSES, type Step, stepOf } from "./standing.js";

export interface TreeLine {
  /** Unique, and the same after each refresh. */
  readonly key: string;
  readonly parent: TreeLine | undefined;
  readonly depth: number;
  readonly type: string;
  readonly id: string | undefined;
  readonly step: Step | undefined;
  hasChildren: boolean;
  /** How many steps are below it, and the most pressing of their statuses. */
  below: number;
  worst: Status | undefined;
}

const keyOfStep = (id: string): string => `step:${id}`;

/** The tree, then the steps that are not in it, of which the log or the store knows. */
export function linesOf(run: Evidence): TreeLine[] {
  const { history } = run;
  const stored = new Map(run.stored.steps.map((step) => [step.id, step]));
  const inTree = history.tree?.nodes ?? [];
  const ids = new Set(inTree.map(([, , id, status]) => status && id));
  /** The steps that are not in the tree, by the model call in whose tool they ran, if any. */
  const others = new Map<string | undefined, string[]>();
  for (const id of new Set([...history.attempts.keys(), ...stored.keys()])) {
    if (ids.has(id)) continue;
    const caller = callerOf(history, id);
    if (!others.get(caller)?.push(id)) others.set(caller, [id]);
  }

  const lines: TreeLine[] = [];
  const path: TreeLine[] = [];
  const uses = new Map<string, number>();
  function add([depth, type, id]: TreeNode, step?: Step): void {
    const name = step ? keyOfStep(step.id) : `${type}:${id ?? ""}`;
    const earlier = uses.get(name) ?? 0;
    uses.set(name, earlier + 1);
    path.length = depth;
    for (const above of path) {
      above.hasChildren = true;
      if (step === undefined) continue;
      above.below++;
      if (!step.isPast && !isBefore(above.worst, step.status)) above.worst = step.status;
    }
    const key = earlier === 0 ? name : `${earlier}:${name}`;
    const summary = { hasChildren: false, below: 0, worst: undefined };
    const line = { key, parent: path.at(-1), depth, type, id, step, ...summary };
    path.push(line);
    lines.push(line);
    if (step && earlier === 0) addOthers(step.id, depth + 1);
  }

  function addOthers(caller: string | undefined, depth: number): void {
    for (const id of others.get(caller) ?? []) {
      add([depth, "Step", id], stepOf(run, id, undefined, stored.get(id)));
    }
  }

  for (const node of inTree) {
    const [, , id, status] = node;
    add(node, id !== undefined && status ? stepOf(run, id, node, stored.get(id)) : undefined);
  }
  if (history.tree && others.has(undefined)) add([0, "Not in the latest tree"]);
  addOthers(undefined, history.tree ? 1 : 0);
  return lines;
}

/** The nearest model call whose id is above `id`. */
function callerOf({ attempts }: History, id: string): string | undefined {
  return Array.from(id.matchAll(/\//g), ({ index }) => id.slice(0, index)).findLast(
    (outer) => attempts.get(outer)?.at(-1)?.kind === "model",
  );
}

function isBefore(a: Status | undefined, b: Status): boolean {
  return a !== undefined && STATUSES.indexOf(a) <= STATUSES.indexOf(b);
}

/** The steps of the latest start, each once. */
export function currentSteps(lines: readonly TreeLine[]): Step[] {
  return lines.flatMap(({ key, step }) =>
    step && !step.isPast && key === keyOfStep(step.id) ? [step] : [],
  );
}
