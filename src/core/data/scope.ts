import type { RetryTerms } from "./retry.js";

/**
 * A part of a workflow. Drivers nest scopes, and the machine reads the chain of parents to find
 * the caps and the catch boundaries that a step is under.
 */
export interface ScopeNode {
  readonly id: number;
  readonly parent: ScopeNode | undefined;
  /** What the ids of the steps in this scope start with. */
  readonly prefix: string;
  /** Whether this scope is a catch boundary, which can be retried. */
  readonly catches: boolean;
  /** Whether the steps in it are final, unless they or a closer scope say otherwise. */
  readonly final?: boolean;
  /**
   * A running step has opened it, as a model call does for a tool.
   * @internal
   */
  readonly ofStep?: true;
}

/** The scope that every run starts in. */
export const rootScope: ScopeNode = { id: 0, parent: undefined, prefix: "", catches: false };

let lastId = 0;

/** A new scope inside `parent`. With `under`, a full id, the ids inside it start with `under/`. */
export function childScope(
  parent: ScopeNode,
  { under, catches = false, final }: { under?: string; catches?: boolean; final?: boolean } = {},
): ScopeNode {
  const prefix = under === undefined ? parent.prefix : `${under}/`;
  return { id: ++lastId, parent, prefix, catches, final };
}

/** What a driver reports of a boundary. */
export type ScopeMessage = { readonly scope: ScopeNode } &
  /**
   * It is the boundary of retry `id`. This is answered with `Enter`, unless the first attempt has
   * `begun`, which it may if the run had saved no count for that id.
   */
  (
    | { readonly type: "Opened"; readonly id: string; readonly begun?: boolean }
    /**
     * It has caught `error`. A retry first releases the holds under it, gives the `terms` for another
     * attempt, and is answered with `Enter` or `GiveUp`.
     */
    | { readonly type: "Caught"; readonly error: unknown; readonly terms?: RetryTerms }
    /** Everything under the retry has finished. It may get more to do. */
    | { readonly type: "Completed" }
    /** The retry is gone from the workflow. */
    | { readonly type: "Closed" }
  );
