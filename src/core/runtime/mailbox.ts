import { macrotask, nextMacrotask } from "../ports/event-loop.js";

/** The longest that a run keeps the event loop from timers, I/O and abort signals. */
const SLICE_MS = 5;

/** What a mailbox delivers to. */
export interface Recipient<T> {
  receive(item: T): void;
  /** Whether to stop once the mailbox is empty. */
  isDone(): boolean;
  /** Whether it wants to hear of the next quiet moment. */
  awaitsQuiet(): boolean;
  /** Nothing has been posted for a whole turn of the event loop. */
  quiet(): Promise<void>;
}

/**
 * Delivers items one at a time, from one async loop. Whoever posts, all that follows from an item
 * runs in the async context of the run's caller, and never inside the poster's call stack.
 */
export class Mailbox<T> {
  #items: T[] = [];
  #resume: (() => void) | undefined;
  /** `"stirred"` since the last quiet moment, `"watched"` for the next one, or `"quiet"` now. */
  #activity: "still" | "stirred" | "watched" | "quiet" = "stirred";
  #ticking = false;

  post(item: T): void {
    this.#items.push(item);
    this.stir();
  }

  /** The item that was posted last, unless its delivery is about to begin or has. */
  get latest(): T | undefined {
    return this.#items.at(-1);
  }

  /** Counts as activity, so that another quiet moment follows. */
  stir(): void {
    this.#activity = "stirred";
    this.#wake();
  }

  async deliver(to: Recipient<T>): Promise<void> {
    let sliceEnd = performance.now() + SLICE_MS;
    for (;;) {
      if (this.#items.length > 0) {
        const batch = this.#items;
        this.#items = [];
        for (const item of batch) {
          to.receive(item);
          if (performance.now() < sliceEnd) continue;
          await nextMacrotask();
          sliceEnd = performance.now() + SLICE_MS;
        }
      } else if (to.isDone()) {
        return;
      } else if (this.#activity === "quiet") {
        this.#activity = "still";
        await to.quiet();
      } else {
        if (this.#activity === "stirred" && to.awaitsQuiet()) this.#watch();
        await new Promise<void>((resolve) => (this.#resume = resolve));
      }
    }
  }

  #watch(): void {
    this.#activity = "watched";
    if (this.#ticking) return;
    this.#ticking = true;
    macrotask(() => {
      this.#ticking = false;
      if (this.#activity !== "watched") return;
      this.#activity = "quiet";
      this.#wake();
    });
  }

  #wake(): void {
    this.#resume?.();
    this.#resume = undefined;
  }
}
