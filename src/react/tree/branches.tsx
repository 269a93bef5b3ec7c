import {
  memo,
  type ReactElement,
  type ReactNode,
  Suspense,
  useInsertionEffect,
  useState,
} from "react";
import { checkDepth } from "../../core/data/limits.js";
import { bookkeeping } from "../renderer/effects.js";
import { Branch } from "./branch.js";
import { listChildren } from "./children.js";
import { useChunkedList } from "./chunked-list.js";
import { type Enclosing, EnclosingContext } from "./enclosing.js";
import { Host } from "./host-element.js";

interface BranchesProps {
  /** What encloses the children. Only the one that they mount with counts. */
  readonly within: Enclosing;
  readonly children?: ReactNode;
}

/** Makes a branch of each direct child, so that one's pending step holds back no other. */
export const Branches = memo(function Branches({ within, children }: BranchesProps): ReactNode {
  return useChunkedList(
    listChildren(children).map(({ key, node, index }) => (
      <BranchBoundary key={key} within={within} index={index}>
        {node}
      </BranchBoundary>
    )),
  );
});

/** The host element around it keeps React from searching the siblings when its content changes. */
export function BranchBoundary({
  within,
  index,
  children,
}: BranchesProps & { readonly index: number }): ReactNode {
  checkDepth(within.branch.depth);
  const [{ inside }, setState] = useState(() => ({
    inside: { ...within, branch: new Branch(within.branch, within.scope, within.completion) },
  }));
  const { branch, tree } = inside;
  // Insertion effects are the only ones that stay mounted while an outer boundary hides them.
  useInsertionEffect(() => {
    branch.mounted = true;
    branch.rerender = () => setState({ inside });
    return () => {
      branch.mounted = false;
      tree.suspensions.clear(branch);
    };
  }, bookkeeping(inside));

  function onCommit(content: readonly unknown[], suspended: boolean): void {
    // A copy has no room to spare, and this one is kept.
    branch.content = content.slice();
    branch.suspended = suspended;
    if (!suspended) tree.suspensions.clear(branch);
    tree.outcomes.noteWidth(content.length);
    branch.completion?.touch();
  }

  return (
    <Host branch={branch} index={index} onCommit={onCommit}>
      <EnclosingContext value={inside}>
        <Suspense fallback={null}>{children}</Suspense>
        {branch.beside && <Beside elements={branch.beside} />}
      </EnclosingContext>
    </Host>
  );
}

/** These are in the outline of the function that renders them. */
function Beside({ elements }: { readonly elements: ReadonlySet<ReactElement> }): ReactNode {
  return <Host unlisted>{useChunkedList([...elements])}</Host>;
}
