import { useState } from "react";
import { useBookkeeping } from "../renderer/cleanups.js";
import { Completion, type CompletionOwner } from "../tree/completion.js";
import type { Enclosing } from "../tree/enclosing.js";

/** Gives `outer`, as it first was, with a completion of its own. */
export function useOwnCompletion(
  outer: Enclosing,
  owner: CompletionOwner,
): Enclosing & { readonly completion: Completion } {
  const [inside] = useState(() => ({
    ...outer,
    completion: new Completion(outer.completion, outer.tree.completions),
  }));
  const { completion } = inside;
  useBookkeeping(() => completion.count(0), completion);
  useBookkeeping(() => {
    completion.owner = owner;
    return () => void (completion.owner = undefined);
  }, owner);
  return inside;
}
