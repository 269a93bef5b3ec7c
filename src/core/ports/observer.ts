import type { RunEvent } from "../data/events.js";
import type { Work } from "./work.js";

/** Watches runs from outside. It is called once as each starts. */
export type Observer = (run: ObservedRun) => ObserverHooks;

/** A run, as an observer sees it. */
export interface ObservedRun {
  readonly runId: string | undefined;
  /** The result of step `id`, once it has finished or been reused. */
  resultOf(id: string): unknown;
}

/** What an observer does in one run. */
export interface ObserverHooks {
  onEvent?(event: RunEvent): void;
  /**
   * Wraps the synchronous start of each attempt, just after its `step.started`. The async context
   * in which it calls `execute` is the one that the attempt runs in.
   */
  around?(
    attempt: { readonly id: string; readonly work: Work<unknown, unknown> },
    execute: () => void,
  ): void;
  /**
   * Hears of what an attempt threw, just before its `step.failed`.
   * @internal
   */
  onFailure?(attempt: FailedAttempt): void;
}

/** An attempt that has failed, with the tools that it had called by then. */
export interface FailedAttempt {
  readonly id: string;
  readonly error: unknown;
  readonly toolCalls: () => readonly unknown[];
}
