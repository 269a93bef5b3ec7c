import type { RunEvent } from "../data/events.js";
import type { FailedAttempt, ObserverHooks } from "../ports/observer.js";
import type { Work } from "../ports/work.js";

/** All who watch a run. */
export class Observers {
  readonly #all: ObserverHooks[] = [];
  readonly #onError: (error: unknown) => void;

  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  add(observer: ObserverHooks): void {
    this.#all.push(observer);
  }

  emit(event: RunEvent): void {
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
  around(
    attempt: { id: string; work: Work<unknown, unknown> },
    execute: () => void,
    from = 0,
  ): void {
    const observer = this.#all[from];
    if (observer === undefined || attempt.work.keptFor) execute();
    else if (observer.around) {
      observer.around(attempt, () => this.around(attempt, execute, from + 1));
    } else this.around(attempt, execute, from + 1);
  }
}
