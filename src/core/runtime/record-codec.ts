// What an attempt gives, as the records that a run saves, and back.
import { quote, type Subject, UsageError } from "../data/errors.js";
import { type Key, randomToken } from "../data/key.js";
import type { Progress, StepEntry } from "../data/snapshot.js";
import { checkSize, decodeValue, encodeValue, type Json, type Stored } from "../data/value.js";
import type { WaitRecord, WaitRequest } from "../data/wait.js";
import type { ResumePoint } from "../machine/protocol.js";
import type { Resumed } from "../ports/work.js";

/** What is saved beside a result of how it was made. */
export type Origin = Pick<StepEntry, "usage" | "at" | "code" | "cached" | "final" | "correction">;

/** The row of a result that is encoded already. */
export function entryText({ cacheKey, parts }: Key, result: Stored & Origin): string {
  const { value, encoded, usage, at, code, cached, final, correction } = result;
  const entry = { cacheKey, parts, value, encoded, usage, at, code, cached, final, correction };
  return JSON.stringify(entry satisfies StepEntry);
}

/** A result's row, and the value as it comes back from that row, exactly as a resumed run gets it. */
export function toEntry(
  id: string,
  key: Key,
  result: unknown,
  { usage, at, code, cached, final, correction }: Origin,
): { entry: string; value: unknown } {
  const subject = { toString: () => `The result of step ${quote(id)}` };
  const { value, encoded } = encodeValue(result, subject);
  const entry = entryText(key, { value, encoded, usage, at, code, cached, final, correction });
  checkSize(entry, subject);
  // Even a string is copied: one that was cut from a page would keep the whole page in memory.
  return { entry, value: decodeValue(JSON.parse(entry) as Stored) };
}

/** With its `usage`, a step that goes on in another process still knows what it has cost. */
export function toProgress(state: unknown, usage: Json | undefined, subject: Subject): Progress {
  return { ...freeze(state, subject), ...(usage !== undefined && { usage }) };
}

export function toWaitRecords(
  stepId: string,
  waits: readonly WaitRequest[],
  subject: Subject,
): [string, WaitRecord][] {
  if (waits.length === 0) {
    throw new UsageError(
      `Step ${quote(stepId)} paused with nothing to wait for. Give its Pause a request.`,
    );
  }
  return waits.map(({ id, input, request, batchRequest: _, ...details }) => [
    id,
    {
      ...details,
      stepId,
      status: "open",
      token: randomToken(),
      ...(input !== undefined && { input: freeze(input, subject) }),
      ...(request !== undefined && { request: freeze(request, subject) }),
    },
  ]);
}

export function toResumed({ state, answers }: ResumePoint): Resumed {
  return {
    state: copyOf(state),
    answers: new Map(answers.map(([waitId, answer]) => [waitId, copyOf(answer)])),
  };
}

/** Encodes a value so that the result shares nothing with it. */
function freeze(value: unknown, subject: Subject): Stored {
  const text = JSON.stringify(encodeValue(value, subject));
  checkSize(text, subject);
  return JSON.parse(text) as Stored;
}

function copyOf(stored: Stored): unknown {
  return decodeValue(structuredClone(stored));
}
