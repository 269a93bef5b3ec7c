import type { RunEvent } from "../data/events.js";
import type { FailedAttempt, ObserverHooks } from "../ports/observer.js";
import type { Work } from "../ports/work.js";

/** All who watch a run. */
export class Observers {
  /** It is replaced, never changed, so one who comes or goes during an event disturbs no other. */
  #all: readonly ObserverHooks[] = [];
  #settled: RunEvent | undefined;
  readonly #onError: (error: unknown) => void;

  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  get isEmpty(): boolean {
    return this.#all.length === 0;
  }

  add(observer: ObserverHooks): void {
    this.#all = [...this.#all, observer];
  }

  /**
   * A reader may come at any time, and after the end hears only `run.settled`. It hears each event
   * before the other observers do, since they may answer one with another.
   */
  addReader(reader: ObserverHooks): void {
    if (this.#settled) reader.onEvent?.(this.#settled);
    else this.#all = [reader, ...this.#all];
  }

  removeReader(reader: ObserverHooks): void {
    this.#all = this.#all.filter((other) => other !== reader);
  }

  emit(event: RunEvent): void {
    if (event.type === "run.settled") this.#settled = event;
    for (const observer of this.#all) {
      try {
        observer.onEvent?.(event);
      } catch (error) {
        this.#onError(error);
      }
    }
  }

  failed(attempt: FailedAttempt): void {
    for (const observer of this.#all) observer.onFailure?.(attempt);
  }

  /** Calls `execute` inside each observer's `around`, the first observer's outermost. */
  around(attempt: { id: string; work: Work<unknown, unknown> }, execute: () => void): void {
    const wrap = (inner: () => void, observer: ObserverHooks): (() => void) =>
      observer.around ? () => observer.around?.(attempt, inner) : inner;
    if (attempt.work.keptFor) execute();
    else this.#all.reduceRight(wrap, execute)();
  }
}
