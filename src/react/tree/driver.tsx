import type { ReactNode } from "react";
import { LimitExceededError, quote, UsageError } from "../../core/data/errors.js";
import { rootScope } from "../../core/data/scope.js";
import type { Outline } from "../../core/data/trace.js";
import type { Driver, Runtime } from "../../core/ports/driver.js";
import { macrotask, nextMacrotask, timerTask } from "../../core/ports/event-loop.js";
import { currentValue } from "../renderer/fiber-internals.js";
import { Root, type RootListener } from "../renderer/root.js";
import { BranchClaims } from "./branch-claims.js";
import { Branch, type StepRead } from "./branch.js";
import { Branches } from "./branches.js";
import { Completions } from "./completion.js";
import { type Enclosing, EnclosingContext, type Tree } from "./enclosing.js";
import { unbox } from "./error-boundary.js";
import { Host } from "./host-element.js";
import { OutcomeQueue } from "./outcome-queue.js";
import { outlineOf } from "./outline.js";
import { Previews, type Redo } from "./previews.js";
import { Suspension, Suspensions } from "./suspensions.js";
import { UserPromises } from "./user-promises.js";

/** React itself stops a loop of layout effects, but not one of passive effects. */
const MAX_RENDERS = 10_000;

/**
 * Next.js at times runs immediates without turning the event loop. Polling with them alone would
 * then starve the render that it waits for, and freeze the server.
 */
const POLLS_PER_TIMER = 100;

/** Renders one run's element. Whenever React is idle, it tells the runtime what the tree needs. */
export class ReactDriver<T = unknown> implements Driver<T>, Tree, RootListener {
  runtime!: Runtime;
  readonly #root = new Root(this);
  readonly claims = new BranchClaims((claim, outcome) => {
    this.outcomes.add(claim, outcome);
    this.schedule();
  });
  readonly completions = new Completions();
  readonly outcomes = new OutcomeQueue();
  readonly previews = new Previews();
  readonly suspensions = new Suspensions(this.#root, this.claims);

  readonly #element: ReactNode;
  readonly #results: Enclosing["results"] = new Set();
  readonly #userPromises = new UserPromises(this.#root, this);
  /** What the check of the previews has left to do, once their commit is over. */
  #redo: Redo | undefined;
  #rendersSinceIdle = 0;
  #pauses = 0;
  #pollsSinceRender = 0;
  #scheduled = false;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #value: unknown;
  /** Set once the run has stopped. */
  #cleanupErrors: unknown[] | undefined;

  constructor(element: ReactNode) {
    this.#element = element;
  }

  start(runtime: Runtime): void {
    this.runtime = runtime;
    if (typeof this.#element === "function" || this.#element === undefined) {
      throw new UsageError(
        `run needs an element, as in run(<Workflow />), but got ${quote(this.#element)}.`,
      );
    }
    this.#root.mount(this.#newTree("first"));
    this.schedule();
  }

  #newTree(key: string): ReactNode {
    const top: Enclosing = {
      tree: this,
      branch: new Branch(undefined, rootScope, undefined),
      scope: rootScope,
      completion: undefined,
      results: this.#results,
    };
    return (
      <Host type="Run">
        <Branches key={key} within={top}>
          {this.#element}
        </Branches>
      </Host>
    );
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#value = [...this.#results][0]?.value;
    const errors = (this.#cleanupErrors = []);
    this.#root.unmount();
    if (errors.length > 0) throw errors[0];
  }

  value(): T {
    return this.#value as T;
  }

  outline(): Outline {
    const { top } = this.#root;
    return { type: "Run", children: top && outlineOf(top) };
  }

  isIdle(): boolean {
    return this.#advance();
  }

  beforeRender(): void {
    this.#pollsSinceRender = 0;
    this.suspensions.beforeRender();
    if (++this.#rendersSinceIdle === MAX_RENDERS) this.runtime.fail(neverIdle());
  }

  onSuspend(thenable: PromiseLike<unknown>): void {
    const branch = currentValue(EnclosingContext)?.branch;
    if (branch && !(thenable instanceof Suspension)) this.#userPromises.follow(thenable, branch);
    this.schedule();
  }

  isThrownOnce(thenable: PromiseLike<unknown>): boolean {
    return thenable instanceof Suspension;
  }

  beforeCommit(): void {
    this.suspensions.beforeCommit();
  }

  mayCommit(isInert: boolean): boolean {
    this.#redo ??= this.previews.review(isInert && !this.#userPromises.wereSeen);
    return this.#redo !== "all";
  }

  afterCommit(): void {
    this.suspensions.afterCommit();
    this.schedule();
  }

  onUncaughtError(error: unknown): void {
    // If it is not the previews' doing, it will come again.
    if (this.#redo === "all") return;
    this.#cleanupErrors?.push(unbox(error));
    this.runtime.fail(unbox(error));
  }

  pauseFor(promise: Promise<void>): void {
    this.#pauses++;
    void promise.then(() => {
      this.#pauses--;
      this.schedule();
    });
  }

  inSlices<R>(task: Iterator<void, R>, then: (result: R) => void): void {
    if (this.runtime.ended) return;
    const next = task.next();
    if (next.done) return then(next.value);
    const rest = nextMacrotask().then(() => this.inSlices(task, then));
    this.pauseFor(rest.catch((error: unknown) => this.runtime.fail(error)));
  }

  schedule(): void {
    if (this.#scheduled || this.#cleanupErrors) return;
    this.#scheduled = true;
    const later = ++this.#pollsSinceRender % POLLS_PER_TIMER === 0 ? timerTask : macrotask;
    later(() => {
      this.#scheduled = false;
      try {
        if (this.#advance()) this.runtime.wake();
      } catch (error) {
        this.runtime.fail(error);
      }
    });
  }

  /** Takes the next step toward being idle, and gives whether it is there. If not, it will be back. */
  #advance(): boolean {
    if (this.runtime.ended) return false;
    if (this.#redo) return this.#redoWithoutPreviews(this.#redo);
    if (this.#root.hasWorkToRender) return this.#again();
    this.#rendersSinceIdle = 0;
    if (this.#pauses > 0) return false;
    this.outcomes.endRender();

    const rechecks = this.suspensions.recheck();
    for (const wake of rechecks) wake();
    if (rechecks.length > 0) return this.#again();
    const stale = this.claims.compare();
    this.completions.report();
    // A join is changing or a `ctx.render` has moved, so the tree is not yet what it will be.
    if (this.#root.hasWorkToRender || this.#pauses > 0) return this.#again(stale);
    const hasSent = this.claims.sendTo(this.runtime);
    if (stale.length > 0) return this.#again(stale);

    if (this.completions.closeEmptied(this.#userPromises.holdUp())) return this.#again();
    if (!this.outcomes.isEmpty) return this.#renderOutcomes();
    // The runtime has yet to act on what was sent.
    return !hasSent || this.#again();
  }

  #again(stale: readonly StepRead[] = []): false {
    for (const read of stale) read.wake?.();
    this.schedule();
    return false;
  }

  #redoWithoutPreviews(redo: Redo): false {
    this.#redo = undefined;
    if (redo === "all") this.#root.render(this.#newTree("again"));
    else for (const branch of redo) branch.rerender?.();
    return this.#again();
  }

  #renderOutcomes(): false {
    const delayMs = this.outcomes.delayMs(this.claims.pending);
    clearTimeout(this.#timer);
    if (delayMs > 0) {
      this.#timer = setTimeout(() => this.schedule(), delayMs);
      return false;
    }
    const stale = this.claims.settle(this.outcomes.takeBatch());
    if (stale.length > 0) this.outcomes.beginRender();
    return this.#again(stale);
  }
}

function neverIdle(): LimitExceededError {
  return new LimitExceededError(
    `The workflow has rendered ${MAX_RENDERS} times in a row with no break, so no step could start. ` +
      "Look for an effect that sets state each time it runs, and give it dependencies.",
  );
}
