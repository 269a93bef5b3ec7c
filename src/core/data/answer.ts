import { findMisfit } from "./answer-schema.js";
import { AnswerRejectedError, quote, UsageError } from "./errors.js";
import { checkFields } from "./fields.js";
import { checkSize, encodeValue, isPlainObject, type Json } from "./value.js";
import {
  type AnswerOptions,
  type AnswerRecord,
  isAnswerTo,
  isOverdue,
  type WaitRecord,
} from "./wait.js";

/** What a run has saved under the id that is being answered. */
export interface AnswerTarget {
  readonly wait: WaitRecord | undefined;
  readonly answer: AnswerRecord | undefined;
  /** Whether a step with this id has a saved result. */
  readonly finished: boolean;
  /** A stored run is `"done"` for good. One that has no store is `"gone"` however it has ended. */
  readonly run?: "done" | "gone" | undefined;
}

/**
 * Prepares to answer `id` with `value`. The function that it gives decides synchronously, so that
 * a store can call it inside a transaction: it returns the record to save, or throws. For a wait
 * that has a schema, the validator must be loaded by then.
 */
export function prepareAnswer(
  id: string,
  value: unknown,
  options: AnswerOptions = {},
): (target: AnswerTarget, now: number) => AnswerRecord {
  const subject = `The answer to ${quote(id)}`;
  const token = tokenIn(id, options);
  const text = JSON.stringify(encodeValue(value, subject));
  checkSize(text, subject);

  function reject(reason: AnswerRejectedError["reason"], explanation: string): never {
    throw new AnswerRejectedError(id, reason, explanation);
  }

  function checkSchema(data: unknown, schema: Json | undefined): void {
    const misfit = schema === undefined ? undefined : findMisfit(data, schema);
    if (misfit) reject("invalid", misfit);
  }

  function checkValue({ kind, schema }: WaitRecord): void {
    if (kind === "sleep") reject("invalid", "a sleep takes no answer.");
    if (kind === "batch") reject("invalid", "a provider's batch answers this wait.");
    if (kind === "child") {
      if (isPlainObject(value) && (value.status === "done" || isPlainObject(value.error))) return;
      reject("invalid", "a child run answers this wait itself, when it ends.");
    }
    if (kind === "receive") return checkSchema(value, schema);
    if (!isPlainObject(value) || typeof value.approved !== "boolean") {
      reject("invalid", "an approval takes { approved: true } or { approved: false }.");
    }
    for (const name of ["reason", "by"]) {
      if (value[name] === undefined || typeof value[name] === "string") continue;
      reject("invalid", `its ${name} must be a string.`);
    }
    if (value.input === undefined) return;
    if (kind !== "tool") reject("invalid", "only a tool approval takes a corrected input.");
    checkSchema(value.input, schema);
  }

  function toRecord({ wait, answer, finished }: AnswerTarget, now: number): AnswerRecord {
    const stored = JSON.parse(text) as Omit<AnswerRecord, "at">;
    if (token !== undefined && token !== wait?.token) {
      reject("withdrawn", "the request that it was given for is no longer asked.");
    }
    if (wait === undefined) {
      if (finished) reject("answered", "that step has finished.");
      if (answer !== undefined) reject("answered", "a message for it is already waiting.");
      // Kept as an early message, a decision under a mistyped id would be lost without a word.
      if (isDecision(value)) reject("invalid", "no approval with that id is pending.");
      return { ...stored, at: now };
    }
    if (wait.status === "withdrawn") reject("withdrawn", "its request was withdrawn.");
    if (wait.status === "answered" || isAnswerTo(wait, answer)) {
      reject("answered", "it already has an answer.");
    }
    checkValue(wait);
    if (isOverdue(wait, now)) {
      reject("expired", "its deadline has passed.");
    }
    return { ...stored, token: wait.token, at: now };
  }

  return (target, now) => {
    if (target.run === "done") reject("ended", "its run has ended.");
    const record = toRecord(target, now);
    if (target.run !== "gone") return record;
    reject(
      "ended",
      "the run has ended. Run it again from its snapshot, and answer on that handle.",
    );
  };
}

/** A token that went missing on its way here must not pass for an answer to any request. */
function tokenIn(id: string, options: AnswerOptions): string | undefined {
  checkFields(options, `The options object of the answer to ${quote(id)}`, ["token"]);
  const { token } = options;
  if (token === undefined || typeof token === "string") return token;
  throw new UsageError(
    `The token of the answer to ${quote(id)} must be that of its wait, a string, but is ${quote(token)}.`,
  );
}

function isDecision(value: unknown): boolean {
  if (!isPlainObject(value) || typeof value.approved !== "boolean") return false;
  return Object.keys(value).every((name) => ["approved", "reason", "input", "by"].includes(name));
}
