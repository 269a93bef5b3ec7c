// A resume would suspend on each saved step, claim it, and render it again. Its first render is
// instead shown the saved results at once. That gives the same run only if nothing acts on a result
// before its step is claimed, so the render is checked before it is committed.
import type { StepOutcome } from "../../core/data/step.js";
import type { Runtime } from "../../core/ports/driver.js";
import type { Branch, StepRead } from "./branch.js";

/** The whole tree, or some of its branches. */
export type Redo = "all" | ReadonlySet<Branch>;

/** The saved results that a run's first render has been shown. */
export class Previews {
  /** Undefined once that render is over. */
  #shown: StepRead[] | undefined = [];

  offer(read: StepRead, runtime: Runtime): StepOutcome | undefined {
    const { id, key, branch, work, role } = read;
    if (this.#shown === undefined || key === undefined || role === "leaf") return undefined;
    read.preview = runtime.preview?.({ id, key, scope: branch.scope, work });
    if (read.preview) this.#shown.push(read);
    return read.preview;
  }

  /**
   * Ends the previews, just before the first commit. `isInert` is whether that has only bookkeeping
   * to do. Gives what must be rendered again without them, if anything.
   */
  review(isInert: boolean): Redo | undefined {
    const shown = this.#shown;
    this.#shown = undefined;
    if (!shown?.length) return undefined;
    if (!isInert) return "all";
    const committed = new Set<unknown>();
    const suspended = new Set<Branch>();
    for (const read of shown) {
      if (!committed.has(read)) for (const it of read.branch.content) committed.add(it);
      if (committed.has(read)) continue;
      // What came after it has suspended, or else something has thrown it away.
      let branch: Branch | undefined = read.branch;
      while (branch && !branch.suspended) branch = branch.parent;
      if (branch === undefined) return "all";
      suspended.add(branch);
    }
    return suspended.size > 0 ? suspended : undefined;
  }
}
