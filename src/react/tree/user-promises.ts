import { UsageError } from "../../core/data/errors.js";
import type { Root } from "../renderer/root.js";
import type { Branch } from "./branch.js";
import type { Completion } from "./completion.js";
import type { Tree } from "./enclosing.js";

const NONE = new Set<never>();

/** The promises that suspend a tree and are no steps, such as a lazy component's. */
export class UserPromises {
  wereSeen = false;
  readonly #root: Root;
  readonly #tree: Pick<Tree, "runtime" | "schedule">;
  /** Those that are pending, and the branches that each suspends. */
  readonly #pending = new Map<PromiseLike<unknown>, Set<Branch>>();
  /** Whether the tree has been searched for async components since one of them settled. */
  #searched = false;
  #letRunEnd: (() => void) | undefined;

  constructor(root: Root, tree: Pick<Tree, "runtime" | "schedule">) {
    this.#root = root;
    this.#tree = tree;
  }

  follow(promise: PromiseLike<unknown>, branch: Branch): void {
    this.wereSeen = true;
    const branches = this.#pending.get(promise);
    if (branches) return void branches.add(branch);
    this.#pending.set(promise, new Set([branch]));
    if (!this.#searched) this.#refuseAsyncComponent();
    const settled = (): void => {
      this.#searched = false;
      this.#pending.delete(promise);
      this.#tree.schedule();
    };
    promise.then(settled, settled);
  }

  /** Keeps the run open while a branch waits for one, and gives those branches' completions. */
  holdUp(): ReadonlySet<Completion | undefined> {
    if (!this.wereSeen) return NONE;
    const branches = [...this.#pending.values()]
      .flatMap((each) => [...each])
      .filter(({ mounted }) => mounted);
    if (branches.length > 0 && (this.#root.hasUncommittedUpdate || this.#root.showsFallback())) {
      this.#letRunEnd ??= this.#tree.runtime.busy();
      return new Set(branches.map(({ completion }) => completion));
    }
    this.#letRunEnd?.();
    this.#letRunEnd = undefined;
    return NONE;
  }

  /** React would call one again each time its promise settles, and repeat what it awaits for ever. */
  #refuseAsyncComponent(): void {
    this.#searched = true;
    const name = this.#root.asyncComponentInRender();
    if (name === undefined) return;
    this.#tree.runtime.fail(
      new UsageError(
        `<${name || "Anonymous"}> is async, which a component cannot be. Remove async, and do the ` +
          "awaiting in useStep(id, async () => ...), or in useWorkflow if it shouldn't be saved.",
      ),
    );
  }
}
