import { AsyncLocalStorage } from "node:async_hooks";
import type { ReactNode } from "react";
import constants from "react-reconciler/constants.js";
import { UsageError } from "../../core/data/errors.js";
import { tooDeep } from "../../core/data/limits.js";
import { ActingFibers } from "./acting-fibers.js";
import {
  asyncComponentIn,
  cutOff,
  forEachChanged,
  isHiddenActivity,
  reportContent,
  showsFallback,
} from "./fiber-internals.js";
import type { Container } from "./host-config.js";
import type { HostNode } from "./host-node.js";
import { reconciler } from "./reconciler.js";
import {
  type FiberRoot,
  hasUncommittedUpdate,
  hasUrgentUpdate,
  hasWorkToRender,
  onSuspend,
  type Slice,
  treatAsSuspended,
  wrapTasks,
} from "./root-internals.js";

/** Room for 200 levels of June at 11 fibers each. The development build overflows near 2,400. */
const MAX_FIBER_DEPTH = 2250;
const TOO_DEEP = "its components deeper than React can commit";
const HIDDEN_ACTIVITY =
  "A workflow cannot hide an <Activity>: React would run the steps in it and drop their failures. " +
  "Render them conditionally.";

/** Hears what React does with a root. */
export interface RootListener {
  beforeRender(): void;
  /** The render that is on the stack has been suspended by `thenable`. */
  onSuspend(thenable: PromiseLike<unknown>): void;
  isThrownOnce(thenable: PromiseLike<unknown>): boolean;
  beforeCommit(): void;
  /** Whether the render may be committed. `isInert` is whether all so far would do only bookkeeping. */
  mayCommit(isInert: boolean): boolean;
  afterCommit(): void;
  onUncaughtError(error: unknown): void;
}

/** One run's React root. All that React does for it happens in the async context that mounted it. */
export class Root implements Container {
  top: HostNode | undefined;
  readonly #listener: RootListener;
  readonly #root: FiberRoot;
  readonly #acting = new ActingFibers();
  /** Set while the tree is mounted. */
  #unmount: (() => void) | undefined;

  constructor(listener: RootListener) {
    const onUncaught = (error: unknown): void => listener.onUncaughtError(error);
    const ignore = (): void => {};
    const settings = [constants.ConcurrentRoot, null, false, null, ""];
    this.#listener = listener;
    this.#root = reconciler().createContainer(
      this,
      ...settings,
      onUncaught,
      ignore,
      ignore,
      ignore,
    );
    onSuspend(
      this.#root,
      (thenable) => listener.onSuspend(thenable),
      (thenable) => listener.isThrownOnce(thenable),
    );
  }

  /** Schedules the first render. */
  mount(element: ReactNode): void {
    const root = this.#root;
    const inContext = AsyncLocalStorage.snapshot();
    const wrap = (slice: Slice, count = 1): Slice => {
      return (...args) => {
        const next = inContext(() => this.#renderSlice(() => slice(...args), count));
        return next && wrap(next, count + 1);
      };
    };
    wrapTasks(root, wrap);
    const allowUrgentWork = treatAsSuspended(root);
    this.#unmount = () =>
      inContext(() => {
        allowUrgentWork();
        reconciler().updateContainerSync(null, root);
        reconciler().flushSyncWork();
        reconciler().flushPassiveEffects();
      });
    this.render(element);
  }

  /** Schedules a render of another element. */
  render(element: ReactNode): void {
    reconciler().updateContainer(element, this.#root);
  }

  /** Unmounts the tree, and cleans up its effects, before it returns. */
  unmount(): void {
    const unmount = this.#unmount;
    this.#unmount = undefined;
    unmount?.();
  }

  #renderSlice(slice: Slice, count: number): Slice | null {
    try {
      const next = slice();
      // Left to React, the effects would run with whichever root is rendered next.
      reconciler().flushPassiveEffects();
      // A render with no end is never committed. Measuring ever more rarely keeps the cost linear.
      if (next && Number.isInteger(Math.log2(count))) this.#checkDepth();
      return next;
    } catch (error) {
      this.#listener.onUncaughtError(error);
      return null;
    }
  }

  #checkDepth(): void {
    forEachChanged(this.#root.current, (_, depth) => {
      if (depth > MAX_FIBER_DEPTH) throw tooDeep(TOO_DEEP);
    });
  }

  beforeRender(): void {
    this.#listener.beforeRender();
  }

  beforeCommit(): void {
    if (this.#unmount === undefined) return this.#acting.cutOffTheRest(this.#root.current);
    this.#listener.beforeCommit();
    forEachChanged(this.#root.current, (fiber, depth) => {
      this.#acting.note(fiber);
      reportContent(fiber);
      if (isHiddenActivity(fiber)) this.#listener.onUncaughtError(new UsageError(HIDDEN_ACTIVITY));
      if (depth < MAX_FIBER_DEPTH || fiber.child === null) return;
      // React commits by recursion, and a stack overflow there would break every run in the process.
      cutOff(fiber);
      this.#listener.onUncaughtError(tooDeep(TOO_DEEP));
    });
    const top = this.#root.current.alternate?.child;
    if (!this.#listener.mayCommit(this.#acting.areNone) && top) cutOff(top);
  }

  afterCommit(): void {
    this.#listener.afterCommit();
  }

  get hasWorkToRender(): boolean {
    return hasWorkToRender(this.#root);
  }

  get hasUrgentUpdate(): boolean {
    return hasUrgentUpdate(this.#root);
  }

  get hasUncommittedUpdate(): boolean {
    return hasUncommittedUpdate(this.#root);
  }

  showsFallback(): boolean {
    return showsFallback(this.#root.current);
  }

  asyncComponentInRender(): string | undefined {
    return asyncComponentIn(this.#root.current);
  }
}
