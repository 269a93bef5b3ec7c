import { type ReactNode, useInsertionEffect, useRef, useState } from "react";
import { checkSpelling } from "../../core/data/fields.js";
import { checkCount } from "../../core/data/limits.js";
import { areSame, gatherResults } from "../../core/data/results.js";
import { childScope } from "../../core/data/scope.js";
import { useEnclosing } from "../hooks/use-enclosing.js";
import { useOwnCompletion } from "../hooks/use-own-completion.js";
import { bookkeeping } from "../renderer/effects.js";
import { Branches } from "../tree/branches.js";
import { Host, type TreeNode } from "../tree/host-element.js";
import { outlineOf } from "../tree/outline.js";

/** The props of `<Parallel>`. `T` is the type that you expect of the results that `join` gets. */
export interface ParallelProps<T = unknown> {
  /** How many steps may run under it at once. */
  readonly concurrency?: number;
  /**
   * Renders once everything under it has finished, with the results in tree order. They are by id as
   * written here: without the prefix of any `<Scope>` around the `<Parallel>`.
   */
  readonly join?: (steps: Record<string, T>) => ReactNode;
  readonly children?: ReactNode;
}

interface Joined<T> {
  readonly join: NonNullable<ParallelProps<T>["join"]>;
  readonly results: Record<string, T>;
}

/** Runs its children side by side. None waits for another, but an uncaught failure stops them all. */
export function Parallel<T = unknown>(props: ParallelProps<T>): ReactNode {
  const { concurrency, join, children } = props;
  const enclosing = useEnclosing("<Parallel>");
  checkSpelling(props, "<Parallel> has no prop", ["concurrency", "join", "children"]);
  checkCount(concurrency, "The concurrency of <Parallel>");
  const [capped] = useState(() => ({ ...enclosing, scope: childScope(enclosing.scope) }));
  const limited = useRef(false);
  useInsertionEffect(
    () => {
      limited.current ||= concurrency !== undefined;
      if (limited.current) enclosing.tree.runtime.limit(capped.scope, concurrency ?? Infinity);
    },
    bookkeeping(enclosing, capped, concurrency),
  );

  const [body] = useState<{ node?: TreeNode }>({});
  // A new `join` is only called once its own children are known to have finished.
  const [joined, setJoined] = useState<Joined<T>>();
  const inside = useOwnCompletion(capped, {
    onChange(finished) {
      if (!finished || !join || !body.node) return joined && setJoined(undefined);
      enclosing.tree.inSlices(
        gatherResults(outlineOf(body.node), enclosing.scope.prefix),
        (found) => {
          const results = found as Record<string, T>;
          if (!joined || !areSame(joined.results, results)) setJoined({ join, results });
          else if (join !== joined.join) setJoined({ ...joined, join });
        },
      );
    },
  });
  useInsertionEffect(() => inside.completion.touch(), bookkeeping(inside, children, join));
  return (
    <Host type="Parallel">
      <Host ref={(node) => void (body.node = node ?? body.node)}>
        <Branches within={inside}>{children}</Branches>
      </Host>
      <Host>
        {join && joined && <Branches within={enclosing}>{joined.join(joined.results)}</Branches>}
      </Host>
    </Host>
  );
}
