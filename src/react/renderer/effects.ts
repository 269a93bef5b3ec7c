// Tells June's own effects from its users'. A part of a tree that has only June's can be dropped unseen.
import { type Fiber, someEffect } from "./fiber-internals.js";
import { HostNode } from "./host-node.js";

const BOOKKEEPING = Symbol("bookkeeping");

/**
 * The dependencies of an effect that only keeps June's records in line with the tree. Its cleanup
 * may be left out when the run ends. Each step keeps such a list, and a spread would make it larger.
 */
export function bookkeeping(subject?: unknown, second?: unknown, third?: unknown): unknown[] {
  return [BOOKKEEPING, subject, second, third];
}

/** An instance of one of June's own classes says whether it has something to do in a commit. */
export interface OwnInstance {
  readonly acts: boolean;
}

/** Whether committing or unmounting the fiber may do more than bookkeeping. */
export function mayAct(fiber: Fiber): boolean {
  const { type, stateNode, ref, lanes } = fiber;
  if (stateNode instanceof HostNode) return false;
  if (typeof type === "function" && stateNode) {
    return (stateNode as Partial<OwnInstance>).acts ?? true;
  }
  // A component that has lanes left, as after `useDeferredValue`, is about to render again.
  return ref !== null || (typeof type === "function" && lanes !== 0) || someEffect(fiber, isUsers);
}

function isUsers(dependencies: readonly unknown[] | null): boolean {
  return dependencies?.[0] !== BOOKKEEPING;
}
