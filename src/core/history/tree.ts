import type { Edit } from "../data/code.js";
import { describeStep, type Outline, type StepFacts, visitInSlices } from "../data/trace.js";
import { nextMacrotask } from "../ports/event-loop.js";
import { brief, DEFAULT_KIND, type TreeNode } from "./format.js";
import { type Page, toPage } from "./writer.js";

/** The steps that a start has reused, each with the edits since its result was made, if any. */
export type Reused = ReadonlyMap<string, readonly Edit[] | undefined>;

const MAX_EDITS = 5;
const DONE = { status: "done", error: undefined } as const;

/** The pages of the tree under `root`. A tree that changes meanwhile is seen partly old, partly new. */
export async function pagesOf(root: Outline, facts: StepFacts, reused: Reused): Promise<Page[]> {
  const pages: Page[] = [];
  const nodes: TreeNode[] = [];
  const slices = visitInSlices(root.children ?? [], (node, depth) => {
    nodes.push(toNode(depth, node, facts, reused));
    return true;
  });
  while (!slices.next().done) {
    pages.push(toPage(nodes.splice(0)));
    await nextMacrotask();
  }
  return nodes.length > 0 ? [...pages, toPage(nodes)] : pages;
}

function toNode(
  depth: number,
  { type, id, step }: Outline,
  facts: StepFacts,
  reused: Reused,
): TreeNode {
  if (id === undefined) return [depth, type];
  if (step === undefined) return [depth, type, id];
  const { status, error } = step.outcome?.ok ? DONE : describeStep(id, step, facts);
  const shown = !error && reused.has(id) ? "reused" : status;
  const kind = step.kind === DEFAULT_KIND ? undefined : step.kind;
  const edited = reused.get(id)?.slice(0, MAX_EDITS);
  if ((kind ?? error ?? edited) === undefined) return [depth, type, id, shown];
  return [depth, type, id, shown, { kind, error: error && brief(error), edited }];
}
