import { quote, UsageError } from "../../core/data/errors.js";

/** The `input` of a run on a fleet: all that a worker needs to drive it. */
export interface Job {
  readonly workflow: string;
  readonly props: unknown;
  /** The name of a task queue on Temporal, or {@link EMBEDDED_QUEUE}. */
  readonly taskQueue: string;
  /** For a child run whose step is final: so is the run. */
  readonly final?: true;
  /** For a child run: the wait to answer when it ends. */
  readonly parent?: { readonly runId: string; readonly waitId: string };
}

/** The one queue of the embedded engine. No queue on Temporal can have this name. */
export const EMBEDDED_QUEUE = "";

/** The step that a run's value is saved as, where any client can read it. */
export const RESULT_ID = "(result)";

export function jobOf(input: unknown): Job | undefined {
  const { workflow, taskQueue } = Object(input) as Partial<Job>;
  return typeof workflow === "string" && typeof taskQueue === "string" ? (input as Job) : undefined;
}

export function notAJob(runId: string, queue: string): UsageError {
  const [where, other] =
    queue === EMBEDDED_QUEUE
      ? ["by a client of june/worker", "whatever started it"]
      : ["on this task queue", "the queue that it was started on"];
  return new UsageError(
    `Run ${quote(runId)} is in the store, but was not started ${where}. Use another runId, or ${other}.`,
  );
}
