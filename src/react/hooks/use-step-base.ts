import { useInsertionEffect, useState } from "react";
import type { Key } from "../../core/data/key.js";
import { isThenable } from "../../core/data/promises.js";
import { bookkeeping } from "../renderer/effects.js";
import type { BranchClaims } from "../tree/branch-claims.js";
import { StepRead, type StepRequest } from "../tree/branch.js";
import type { Enclosing } from "../tree/enclosing.js";
import { box } from "../tree/error-boundary.js";
import { Suspension } from "../tree/suspensions.js";

/**
 * The base of every hook and component that is a step: it reads, then returns, suspends or throws.
 * Hooks call it directly: one more function for a suspension to pass slows a chain by several percent.
 */
export function useStepBase({ tree, branch }: Enclosing, request: StepRequest): StepRead {
  const { claims } = tree;
  const read = new StepRead(branch, request);
  const key = read.work.key(read.id);
  if (isThenable(key)) tree.pauseFor(resolveKey(read, key, claims));
  else read.key = key;

  read.seen = branch.outcomeFor(read) ?? tree.previews.offer(read, tree.runtime);
  if (read.seen?.ok === false) throw box(read.seen.error);
  const isKeying = read.key === undefined && !claims.keyed.has(read.id);
  if (read.seen === undefined && (read.role === "hook" || isKeying)) {
    throw new Suspension(read, tree.suspensions);
  }

  // The hooks come last, since a render that throws would only discard them.
  const [, rerender] = useState<object>();
  // A branch finds its reads as the first dependencies of its bookkeeping.
  useInsertionEffect(() => {
    claims.enter(read, "mounted", () => rerender({}));
    return () => claims.leave(read);
  }, bookkeeping(read));
  return read;
}

async function resolveKey(
  read: StepRead,
  pending: Promise<Key>,
  claims: BranchClaims,
): Promise<void> {
  const { branch } = read;
  try {
    read.key = await pending;
  } catch (error) {
    read.keyFailure = { ok: false, error };
  }
  // The render went by the id alone. If it saw another key's result and then suspended further on,
  // no effect will report this read, so it is reported here, before that result can start anything.
  const misread = read.seen?.ok && !(read.key && branch.claimFor(read, read.key));
  if (misread && read.state === "rendered" && branch.mounted) {
    claims.enter(read, "mounted", () => branch.suspendedBy?.reads[0]?.wake?.());
  }
}
