// React unmounts a tree in two passes with no break, which for 20,000 steps stalls the process for
// over 100 ms. So when a run ends, the parts that have nothing to clean up are cut off first.
import { type EffectCallback, useInsertionEffect } from "react";
import { cutOff, dependenciesOfEffects, type Fiber, walk } from "./fiber-internals.js";

const BOOKKEEPING = Symbol("bookkeeping");

/**
 * Keeps one of June's own records in line with the tree. Its cleanup may be left out when the run
 * ends. Insertion effects are the only ones that stay mounted while an outer boundary hides them.
 */
export function useBookkeeping(effect: EffectCallback, subject: unknown): void {
  useInsertionEffect(effect, [BOOKKEEPING, subject]);
}

/** Knows the fibers that may have more than bookkeeping to clean up, and those above them. */
export class Cleanups {
  readonly #needed = new WeakSet<Fiber>();

  /** Takes note of a fiber that is about to be committed. */
  note(fiber: Fiber): void {
    if (!mayCleanUp(fiber)) return;
    for (let it: Fiber | null = fiber; it && !this.#isNeeded(it); it = it.return) {
      this.#needed.add(it);
    }
  }

  cutOffTheRest(root: Fiber): void {
    walk(root.child, (fiber) => {
      if (!this.#isNeeded(fiber)) cutOff(fiber);
      return true;
    });
  }

  #isNeeded(fiber: Fiber): boolean {
    const { alternate } = fiber;
    return this.#needed.has(fiber) || (alternate !== null && this.#needed.has(alternate));
  }
}

function mayCleanUp(fiber: Fiber): boolean {
  return (
    fiber.ref !== null ||
    fiber.stateNode?.componentWillUnmount !== undefined ||
    dependenciesOfEffects(fiber).some((dependencies) => dependencies[0] !== BOOKKEEPING)
  );
}
