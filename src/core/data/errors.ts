/** The base of every error that June itself throws. Errors from your code are never wrapped. */
export class JuneError extends Error {
  override name = "JuneError";
}

/** The workflow or its options are wrong, so trying again cannot help. */
export class UsageError extends JuneError {
  override name = "UsageError";
}

/** Two steps of one run have the same id but ask for different work. */
export class DuplicateStepIdError extends UsageError {
  override name = "DuplicateStepIdError";
  /** The id that was used twice. */
  readonly id: string;
  /** The parts of the cache key that differ, such as `"prompt"`. */
  readonly changed: readonly string[];

  constructor(id: string, changed: readonly string[]) {
    super(
      `Duplicate step id ${quote(id)}: this run already has a step with that id and a different ` +
        `${changed.join(", ")}. Give each piece of work its own id, derived from its input.`,
    );
    this.id = id;
    this.changed = changed;
  }
}

/** A value holds something that a snapshot cannot, such as a function or a class instance. */
export class UnstorableValueError extends UsageError {
  override name = "UnstorableValueError";
}

/** One of June's stated limits was passed. */
export class LimitExceededError extends UsageError {
  override name = "LimitExceededError";
}

/** A snapshot is malformed, or was written by a newer version of June. */
export class SnapshotError extends UsageError {
  override name = "SnapshotError";
}

/** A step ran for longer than its `timeoutMs`. */
export class StepTimeoutError extends JuneError {
  override name = "StepTimeoutError";
  /** The step that timed out. */
  readonly id: string;

  constructor(id: string, timeoutMs: number) {
    super(`Step ${quote(id)} did not finish within ${timeoutMs} ms. Raise its timeoutMs.`);
    this.id = id;
  }
}

/** A wait got no answer before its deadline. */
export class WaitTimeoutError extends JuneError {
  override name = "WaitTimeoutError";
  /** The step that was waiting. */
  readonly id: string;

  constructor(id: string) {
    super(`Step ${quote(id)} got no answer before its deadline. Retry or drop it to ask again.`);
    this.id = id;
  }
}

/** An answer was refused and changed nothing. */
export class AnswerRejectedError extends JuneError {
  override name = "AnswerRejectedError";
  /** The wait that the answer was for. */
  readonly id: string;
  /** Why: a bad value, or a request that is no longer open. */
  readonly reason: "invalid" | "answered" | "withdrawn" | "expired" | "ended";

  constructor(id: string, reason: AnswerRejectedError["reason"], explanation: string) {
    super(`The answer to ${quote(id)} was rejected: ${explanation}`);
    this.id = id;
    this.reason = reason;
  }
}

/** The store could not be read or written. What it had saved before is intact. */
export class StoreError extends JuneError {
  override name = "StoreError";
}

/** Another process drives this run, or has taken it over. */
export class RunLockedError extends JuneError {
  override name = "RunLockedError";
}

/** The store has no run with that id. */
export class RunNotFoundError extends UsageError {
  override name = "RunNotFoundError";
}

/** The next model request does not fit in the budget. Resume with a larger one to go on. */
export class BudgetExceededError extends JuneError {
  override name = "BudgetExceededError";
  /**
   * Limits in which the request would fit.
   * @internal
   */
  declare readonly needed?: { readonly tokens: number; readonly usd: number };
}

/** An error as plain data. */
export interface ErrorInfo {
  readonly name: string;
  readonly message: string;
}

/** Describes anything that can be thrown, without throwing itself. */
export function errorInfo(thrown: unknown): ErrorInfo {
  try {
    const { name, message } = Object(thrown) as { name?: unknown; message?: unknown };
    return {
      name: typeof name === "string" ? name : "Error",
      message: typeof message === "string" ? message : String(thrown),
    };
  } catch {
    return { name: "Error", message: "A value that cannot be shown as text was thrown." };
  }
}

/** An error that has come from another process, where only its name and message were kept. */
export function errorFrom({ name, message }: ErrorInfo): Error {
  return Object.assign(new Error(message), { name });
}

/** Shows a user's value inside a message: short, and with control characters escaped. */
export function quote(value: unknown): string {
  if (typeof value === "function") return "a function";
  if (typeof value === "object" && value !== null) {
    return Array.isArray(value) ? "an array" : "an object";
  }
  if (typeof value !== "string") return String(value);
  return JSON.stringify(value.length > 120 ? `${value.slice(0, 120)}…` : value);
}

/** What starts an error message, as in `The result of step "a"`. It is only read for an error. */
export interface Subject {
  toString(): string;
}
