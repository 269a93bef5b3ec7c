import { mayAct } from "./effects.js";
import { cutOff, type Fiber, walk } from "./fiber-internals.js";

/** Knows the fibers of a root that may do more than bookkeeping, and those above them. */
export class ActingFibers {
  /** Whether there has been none so far. */
  areNone = true;
  readonly #known = new WeakSet<Fiber>();

  /** Takes note of a fiber that is about to be committed. */
  note(fiber: Fiber): void {
    if (!mayAct(fiber)) return;
    this.areNone = false;
    for (let it: Fiber | null = fiber; it && !this.#has(it); it = it.return) this.#known.add(it);
  }

  /**
   * Makes the rest vanish from a tree that is about to be unmounted. React would go over it twice with
   * no break, which for 20,000 steps stalls the process for over 100 ms.
   */
  cutOffTheRest(root: Fiber): void {
    walk(root.child, (fiber) => {
      if (!this.#has(fiber)) cutOff(fiber);
      return true;
    });
  }

  #has(fiber: Fiber): boolean {
    const { alternate } = fiber;
    return this.#known.has(fiber) || (alternate !== null && this.#known.has(alternate));
  }
}
