import type { StandardSchemaV1 } from "@standard-schema/spec";
import { quote, UsageError } from "../data/errors.js";
import { checkFields } from "../data/fields.js";
import { keyFromParts, keyOf } from "../data/key.js";
import { checkDuration } from "../data/limits.js";
import { checkStorable, type Json } from "../data/value.js";
import type { Decision } from "../data/wait.js";
import { type Attempt, Pause, type Work } from "../ports/work.js";

/** Options for a wait that needs an answer. */
export interface WaitOptions {
  /** Fails the step with `WaitTimeoutError` if no answer has come by then. */
  readonly timeoutMs?: number;
}

/** Waits for a person's decision on `request`, any storable value. A changed request asks again. */
export function approval(request?: unknown, options: WaitOptions = {}): Work<Decision> {
  checkFields(options, "The options object of an approval", ["timeoutMs"]);
  const { timeoutMs } = options;
  checkDuration(timeoutMs, "The timeoutMs of an approval");
  return {
    kind: "approval",
    mode: "free",
    key(id) {
      checkStorable(request, `The request of step ${quote(id)}`);
      return keyFromParts("approval", { request: keyOf(request) });
    },
    correct() {
      throw new UsageError("A decision cannot be corrected, only asked for again.");
    },
    execute(attempt) {
      const { id, resumed } = attempt;
      if (resumed?.answers.has(id)) return resumed.answers.get(id) as Decision;
      return new Pause([{ id, kind: "approval", request, wakeAt: deadline(attempt, timeoutMs) }]);
    },
  };
}

/** Options for {@link receive}. */
export interface ReceiveOptions<T> extends WaitOptions {
  /** Any Standard Schema, such as one of Zod's. It validates the message and types the result. */
  readonly schema?: StandardSchemaV1<unknown, T>;
}

/** Waits for the value that is sent to this step's id. One that was sent early is kept for it. */
export function receive<T = unknown>(options: ReceiveOptions<T> = {}): Work<T> {
  checkFields(options, "The options object of receive", ["schema", "timeoutMs"]);
  const { schema, timeoutMs } = options;
  checkDuration(timeoutMs, "The timeoutMs of receive");

  async function parse(value: unknown): Promise<unknown> {
    if (schema === undefined) return value;
    const checked = await schema["~standard"].validate(value);
    if (checked.issues === undefined) return checked.value;
    throw new UsageError(checked.issues.slice(0, 1).map(describeIssue).join());
  }

  return {
    kind: "receive",
    mode: "free",
    key: () => ({ cacheKey: "receive" }),
    async checkAnswer(value) {
      await parse(value);
    },
    correct: parse,
    async execute(attempt) {
      const { id, resumed } = attempt;
      if (resumed?.answers.has(id)) {
        const message = resumed.answers.get(id);
        const checked = (await schema?.["~standard"].validate(message)) ?? { value: message as T };
        if (checked.issues === undefined) return checked.value;
      }
      // A message that came early, or that only a refinement refuses, is found invalid just here.
      // The wait then opens again, with the deadline that it had.
      const wakeAt = resumed ? (resumed.state as number | undefined) : deadline(attempt, timeoutMs);
      return new Pause([{ id, kind: "receive", wakeAt, schema: jsonSchemaOf(schema) }], wakeAt);
    },
  };
}

/** Waits for `ms` without a slot. The deadline is saved, so a restart doesn't reset it. */
export function sleep(ms: number): Work<null> {
  checkDuration(ms ?? NaN, "The length of a sleep");
  return {
    kind: "sleep",
    mode: "free",
    key: () => ({ cacheKey: `sleep:${ms}` }),
    execute: (attempt) =>
      attempt.resumed
        ? null
        : new Pause([{ id: attempt.id, kind: "sleep", wakeAt: deadline(attempt, ms) }]),
  };
}

export function deadline(attempt: Attempt, timeoutMs: number | undefined): number | undefined {
  return timeoutMs === undefined ? undefined : attempt.now() + timeoutMs;
}

function describeIssue({ message, path = [] }: StandardSchemaV1.Issue): string {
  const keys = path.map((segment) => String(typeof segment === "object" ? segment.key : segment));
  return keys.length === 0 ? message : `at ${keys.join(".")}: ${message}`;
}

/** With a JSON Schema saved, a process that has none of the workflow's code can validate too. */
function jsonSchemaOf(schema: StandardSchemaV1 | undefined): Json | undefined {
  const standard = schema?.["~standard"] as
    | { jsonSchema?: { input(options: object): Json } }
    | undefined;
  try {
    return standard?.jsonSchema?.input({ target: "draft-07" });
  } catch {
    // Not every schema has one: a Date, for one, has no JSON form.
    return undefined;
  }
}
