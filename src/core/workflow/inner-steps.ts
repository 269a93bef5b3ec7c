// Steps inside a step. The attempt has tasks, such as a model call's tools, and each can have a `ctx`.
import { quote, UsageError } from "../data/errors.js";
import type { OwnAttempt } from "../ports/driver.js";
import type { Defaults } from "../ports/work.js";
import { BusyTracker } from "./busy-tracker.js";
import type { WorkflowContext } from "./context.js";
import { Frame } from "./frame.js";
import { contextOf } from "./methods.js";

/** Has an attempt give up its slot for as long as all its tasks await steps. */
export class InnerSteps {
  readonly attempt: OwnAttempt;
  /** How many things are under way that are no steps. */
  #busy = 0;
  readonly #frames = new Set<Frame>();
  #stopAwaiting: (() => void) | undefined;
  #slot: Promise<void> | undefined;

  constructor(attempt: OwnAttempt) {
    this.attempt = attempt;
  }

  /** Resolves once an attempt that is busy has a slot. It never rejects. */
  get slot(): Promise<void> | undefined {
    return this.#slot;
  }

  /** Keeps the slot, or takes it back, until the function that it returns is called. */
  busy(): () => void {
    let held = true;
    this.#count(1);
    return () => {
      if (held) this.#count(-1);
      held = false;
    };
  }

  #count(by: number): void {
    this.#busy += by;
    if (this.#busy > 0 || this.#frames.size === 0) {
      this.#stopAwaiting?.();
      this.#stopAwaiting = undefined;
    } else if (this.#stopAwaiting === undefined) {
      const done = new Promise<void>((resolve) => (this.#stopAwaiting = resolve));
      this.#slot = this.attempt.awaitSteps(done).catch(() => {});
    }
  }

  /**
   * Opens the scope `name` under the step, for a task that `type` names in the trace. It counts as
   * busy whenever none of its steps is outstanding. Closing it aborts what it has left running.
   */
  open(type: string, name: string, defaults: Defaults): OpenScope {
    const { id, signal } = this.attempt;
    if (typeof this.attempt.openScope !== "function") {
      throw new UsageError(
        `In step ${quote(id)}, stepContext has no run to add steps to, since June did not make ` +
          "this attempt. Give the call to ctx.step or useStep, and don't call its execute yourself.",
      );
    }
    const { runtime, scope, outline } = this.attempt.openScope(type, name);
    const tracker = new BusyTracker(this);
    const env = { runtime, tracker, contextOf: (it: Frame) => contextOf(it, defaults) };
    const frame = new Frame(env, scope, outline);
    this.#frames.add(frame);

    const close = (): void => {
      signal.removeEventListener("abort", close);
      this.#frames.delete(frame);
      frame.close();
      tracker.finish();
    };
    signal.addEventListener("abort", close);
    const isOver = (): boolean => frame.closed && !signal.aborted;
    const { prefix } = scope;
    return { prefix, context: refusingWhen(isOver, prefix, contextOf(frame, defaults)), close };
  }
}

export interface OpenScope {
  /** What the ids of its steps start with. */
  readonly prefix: string;
  readonly context: WorkflowContext;
  close(): void;
}

/** A closed frame leaves its function waiting for ever, which is only right for one that was aborted. */
function refusingWhen(
  isOver: () => boolean,
  prefix: string,
  context: WorkflowContext<unknown>,
): WorkflowContext {
  const methods = Object.entries(context) as [string, (...args: unknown[]) => unknown][];
  const guarded = methods.map(([name, method]) => [
    name,
    (...args: unknown[]) => {
      if (!isOver()) return method(...args);
      throw new UsageError(
        `ctx.${name} was called under ${quote(prefix)} after its tool had returned. ` +
          "Await every step before the tool returns.",
      );
    },
  ]);
  return Object.fromEntries(guarded) as WorkflowContext;
}
