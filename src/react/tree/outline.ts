import type { Outline } from "../../core/data/trace.js";
import { HostNode } from "../renderer/host-node.js";
import { inRenderOrder } from "./branch-claims.js";
import { type Branch, type BranchClaim, StepRead } from "./branch.js";
import type { TreeNode } from "./host-element.js";

/** What is rendered inside `node` whenever it is read, in tree order. */
export function outlineOf(node: TreeNode): Iterable<Outline> {
  return { [Symbol.iterator]: () => inside(node) };
}

/** A copy that stays as it is when the tree changes. */
export function copyOutlines(outlines: Iterable<Outline> = []): Outline[] {
  return Array.from(outlines, (each) => ({ ...each, children: copyOutlines(each.children) }));
}

type Part = TreeNode | StepRead;

/** A node with no type, such as a branch, leaves no trace of its own. */
function* inside(node: TreeNode): Generator<Outline> {
  const stack = partsOf(node).toReversed();
  for (let part = stack.pop(); part; part = stack.pop()) {
    if (part instanceof StepRead) yield describeHook(part);
    else if (part.props.type !== undefined) yield describeNode(part);
    else if (!part.props.unlisted) {
      const parts = partsOf(part);
      for (let at = parts.length - 1; at >= 0; at--) stack.push(parts[at] as Part);
    }
  }
}

function partsOf(node: TreeNode): readonly Part[] {
  const { branch } = node.props;
  if (branch) return isAsItShows(branch) ? (branch.content as Part[]) : partsOfBranch(branch);
  if (node.isLeaf) return [];
  return node.children().toSorted((a, b) => (a.props.index ?? 0) - (b.props.index ?? 0));
}

/** Nearly every branch of a large tree is one hook, which needs no sorting out. */
function isAsItShows({ content, claims }: Branch): boolean {
  const read = content[0];
  if (content.length !== 1 || !(read instanceof StepRead) || read.role !== "hook") return false;
  return claims.size === 1 && claims.get(read.id)?.length === 1 && read.claim !== undefined;
}

/** A branch's nodes and hooks: those that are mounted, then those that are suspended. */
function partsOfBranch({ content, claims, suspendedBy }: Branch): Part[] {
  const parts: Part[] = [];
  const listed = new Set<BranchClaim | undefined>();
  function list(part: unknown): void {
    if (part instanceof HostNode) parts.push(part as TreeNode);
    if (!(part instanceof StepRead) || part.role !== "hook" || listed.has(part.claim)) return;
    parts.push(part);
    if (part.claim) listed.add(part.claim);
  }

  for (const part of content) list(part);
  // A component that has one result and is suspended on the next has no read of the first.
  const others: BranchClaim[] = [];
  for (const sameId of claims.values()) {
    for (const claim of sameId) {
      if (!listed.has(claim) && (claim.reads.size > 0 || suspendedBy)) others.push(claim);
    }
  }
  for (const { latest } of others.toSorted(inRenderOrder)) list(latest);
  return parts;
}

function describeNode(node: TreeNode): Outline {
  const { type = "", id, read, retry } = node.props;
  const children = node.isLeaf ? undefined : outlineOf(node);
  return { type, id, step: read && describeStep(read), retry, children };
}

function describeHook(read: StepRead): Outline {
  const { type, id, claim } = read;
  return { type, id, step: describeStep(read), children: claim?.outlet?.outline };
}

/** A read that has not been compared yet has no claim. */
function describeStep({ work, claim, seen }: StepRead): Outline["step"] {
  return { kind: work.kind, outcome: claim?.outcome ?? seen };
}
