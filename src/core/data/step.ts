/** What the rules of a run need to know about a step's work. */
export interface StepTraits {
  /** Names the sort of work in events and traces, such as `"function"` or `"model"`. */
  readonly kind: string;
  /**
   * `"slot"`, the default, takes a concurrency slot, and `"free"` takes none. `"scope"` takes none
   * and only runs other steps, so it doesn't stop a run from parking, and a plan executes it.
   */
  readonly mode?: "slot" | "free" | "scope";
  /**
   * By default a result is saved and reused. With `"run"` it is in `steps` and holds its id, but the
   * next run works it out again. With `"hold"` only those who hold the step get it, and its id is
   * free afterwards. Neither kind makes step events.
   */
  readonly keptFor?: "run" | "hold";
}

export function isModelCall({ kind }: Pick<StepTraits, "kind">): boolean {
  return kind === "model" || kind === "embedding";
}

/** A trial makes this many model calls, of those whose ids match the pattern. */
export interface TrialTerms {
  readonly calls: number;
  readonly pattern: string;
}

/** How far a step's result is reused. None of these is in its key. */
export interface ReuseOptions {
  /** Marks an effect: once it has an outcome, no edit runs it again. Only `drop` or a retry does. */
  readonly final?: boolean;
  /** Whether it uses the run's cache. By default only a model call without tools does. */
  readonly cache?: boolean;
  /** Runs the step again if its result, in the run or in the cache, is this old. */
  readonly maxAgeMs?: number;
}

/** Where a step stands. */
export type StepStatus = "queued" | "running" | "waiting" | "done" | "failed" | "aborted";

/** How a step turned out for one of its holders. */
export type StepOutcome =
  | { readonly ok: true; readonly value: unknown }
  | { readonly ok: false; readonly error: unknown };
