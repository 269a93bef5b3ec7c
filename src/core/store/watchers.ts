import { isDue } from "../data/wait.js";
import type { FoundRun, RunRow, RunUpdate } from "../ports/store-backend.js";

/** A backend's listeners, by run. */
export class Watchers {
  readonly #byRun = new Map<string, Set<{ readonly listener: () => void }>>();
  readonly #activate: () => () => void;
  #deactivate: (() => void) | undefined;

  /** `activate` is called for the first listener, and what it returns once the last has gone. */
  constructor(activate: () => () => void) {
    this.#activate = activate;
  }

  get runIds(): string[] {
    return [...this.#byRun.keys()];
  }

  add(runId: string, listener: () => void): () => void {
    const entry = { listener };
    const entries = this.#byRun.get(runId) ?? new Set();
    this.#byRun.set(runId, entries.add(entry));
    this.#deactivate ??= this.#activate();
    return () => {
      if (entries.delete(entry) && entries.size === 0) this.#byRun.delete(runId);
      if (this.#byRun.size === 0) this.clear();
    };
  }

  /** Calls the run's listeners, each in a microtask, so that none can disturb a transaction. */
  notify(runId: string): void {
    const entries = this.#byRun.get(runId);
    for (const entry of entries ?? []) {
      queueMicrotask(() => entries?.has(entry) && entry.listener());
    }
  }

  clear(): void {
    this.#byRun.clear();
    this.#deactivate?.();
    this.#deactivate = undefined;
  }
}

/**
 * Whether the run has a holder, and the update answers it or takes the run from it. A holder that is
 * told reads all its answers again, which for a large batch takes longer than using them.
 */
export function isNewsToHolder(found: FoundRun | undefined, update: RunUpdate): boolean {
  if (found === undefined || found.run.epoch === null) return false;
  if (update === "remove") return true;
  const { run, changes } = update;
  if (run.epoch !== null && run.epoch !== found.run.epoch) return true;
  return changes.some(({ table, text }) => table === "answers" && text !== undefined);
}

/** Whether the update makes the run due, which it was not. */
export function isNewsToWorkers(found: FoundRun | undefined, update: RunUpdate): boolean {
  const isReady = (run?: RunRow): boolean => run?.status === "waiting" && isDue(run, Date.now());
  return update !== "remove" && isReady(update.run) && !isReady(found?.run);
}

/** Keeps the process alive, at no cost, until the function that it returns is called. */
export function keepAlive(): () => void {
  const timer = setInterval(() => {}, 2 ** 30);
  return () => clearInterval(timer);
}
