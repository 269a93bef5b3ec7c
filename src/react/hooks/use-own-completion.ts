import { useInsertionEffect, useState } from "react";
import { bookkeeping } from "../renderer/effects.js";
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
  useInsertionEffect(() => completion.count(0), bookkeeping(completion));
  useInsertionEffect(
    () => {
      completion.owner = owner;
      return () => void (completion.owner = undefined);
    },
    bookkeeping(completion, owner),
  );
  return inside;
}
