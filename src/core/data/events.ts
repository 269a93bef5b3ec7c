import type { Edit } from "./code.js";
import type { ErrorInfo } from "./errors.js";
import type { StepPart } from "./step-part.js";
import type { Usage } from "./usage.js";
import type { Wait } from "./wait.js";

/**
 * Why a step runs: nothing was saved under its id, or what was saved has another key, is a failure,
 * is too old, or was made by other code.
 */
export interface RunReason {
  readonly reason: "new" | "changed" | "failed" | "expired" | "edited";
  /** The parts of the key that differ, such as `"prompt"`. */
  readonly changed?: readonly string[];
  /** The tools that a changed model call ran last time, and may now run again. */
  readonly tools?: readonly string[];
  /**
   * The result that it replaces was a correction.
   * @internal
   */
  readonly corrected?: true;
}

/** A {@link RunEvent} before it has been given its time. */
export type Announcement =
  | ({ readonly type: "step.queued"; readonly id: string; readonly kind: string } & RunReason)
  /** Text streamed by an earlier attempt is void, unless this one is `resumed` from a pause. */
  | { readonly type: "step.started"; readonly id: string; readonly resumed?: true }
  /** A result of the run's own has no `from`, and may have been made by code that was `edited` since. */
  | {
      readonly type: "step.reused";
      readonly id: string;
      readonly kind: string;
      readonly from?: "cache";
      readonly edited?: readonly Edit[];
    }
  | { readonly type: "step.delta"; readonly id: string; readonly text: string }
  | { readonly type: "step.part"; readonly id: string; readonly part: StepPart }
  | { readonly type: "step.finished"; readonly id: string; readonly usage?: Usage }
  /** A failure that is `replayed` is one that an earlier start saved: the step did not run. */
  | {
      readonly type: "step.failed";
      readonly id: string;
      readonly error: ErrorInfo;
      readonly replayed?: true;
    }
  | { readonly type: "step.aborted"; readonly id: string }
  | { readonly type: "wait.requested"; readonly id: string; readonly wait: Wait }
  /** A decision may say `by` whom it was made. */
  | {
      readonly type: "wait.answered";
      readonly id: string;
      readonly wait: Wait;
      readonly by?: string;
    }
  | { readonly type: "wait.withdrawn"; readonly id: string; readonly wait: Wait }
  /** The run goes on without what the cache could not give or take. A damaged entry has its step's `id`. */
  | { readonly type: "cache.failed"; readonly id?: string; readonly error: ErrorInfo }
  | { readonly type: "catch.caught"; readonly id?: undefined; readonly error: ErrorInfo }
  | { readonly type: "catch.retried"; readonly id?: undefined }
  | {
      readonly type: "run.settled";
      readonly id?: undefined;
      readonly status: "done" | "waiting" | "failed" | "aborted";
      readonly error?: ErrorInfo;
    };

/** Something that happened in a run, `at` a time in milliseconds since 1970. */
export type RunEvent = Announcement & { readonly at: number };
