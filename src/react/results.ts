import type { Outline } from "../core/trace.js";

/** Going over this many nodes takes a few milliseconds. */
const SLICE_NODES = 1000;

/** Results by id, in tree order. */
export type Results = Record<string, unknown>;

/**
 * Gathers what has finished in `outlines`, without `prefix`, and yields between slices. A resume may
 * skip a retry's backoff and the steps inside a scope, so those are left out.
 */
export function* gatherResults(
  outlines: Iterable<Outline>,
  prefix: string,
): Generator<void, Results> {
  // With no prototype until it is filled, "__proto__" is an id like any other.
  const results: Results = Object.create(null);
  const path = [outlines[Symbol.iterator]()];
  for (let seen = 1, siblings; (siblings = path.at(-1)); seen++) {
    if (seen % SLICE_NODES === 0) yield;
    const next = siblings.next();
    if (next.done) {
      path.pop();
      continue;
    }
    const { id, step, children } = next.value;
    if (id !== undefined && step?.outcome?.ok && step.kind !== "backoff") {
      results[id.slice(prefix.length)] = step.outcome.value;
    }
    if (children && step?.kind !== "scope") path.push(children[Symbol.iterator]());
  }
  return Object.setPrototypeOf(results, Object.prototype) as Results;
}

export function areSame(a: Results, b: Results): boolean {
  const [before, after] = [Object.keys(a), Object.keys(b)];
  const isSame = (id: string, at: number): boolean => id === after[at] && Object.is(a[id], b[id]);
  return before.length === after.length && before.every(isSame);
}
