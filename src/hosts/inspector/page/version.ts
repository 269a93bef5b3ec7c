// One version of a step: a prompt with the very outcome that it had.
import type { ErrorInfo } from "../../../core/data/errors.js";
import type { FailureBody } from "../../../core/history/format.js";
import type { Attempt } from "../../../core/history/reader.js";
import type { ShownStep } from "../protocol.js";
import { call } from "./client.js";
import type { RunState } from "./feed.js";
import { isFinished, type Step } from "./standing.js";

export interface Version {
  /** Missing for an outcome that no recorded attempt had, such as a hit in the cache. */
  readonly attempt: Attempt | undefined;
  readonly asked?: unknown;
  readonly saved?: ShownStep["saved"];
  readonly error?: ErrorInfo;
  readonly failure?: FailureBody;
}

/** A labelled piece of a prompt or an outcome. */
export type Part = readonly [label: string | undefined, value: unknown];

type Fields = Readonly<Record<string, unknown>>;

export const fieldsOf = (value: unknown): Fields => Object(value) as Fields;

/** The attempt that has brought the step to where it stands. */
export function attemptBehind(step: Step): Attempt | undefined {
  const last = step.attempts.at(-1);
  if (isFinished(step)) return step.maker;
  return step.status === "failed" && last?.error?.message !== step.error?.message
    ? undefined
    : last;
}

export async function loadVersion(
  { run: { runId }, history }: RunState,
  step: Step,
  attempt: Attempt | undefined,
): Promise<Version> {
  const { id, attempts } = step;
  const isCurrent = attempt === undefined || attempt === attemptBehind(step);
  const hasSaved =
    (isCurrent && isFinished(step)) || (attempt !== undefined && attempt === step.maker);
  const stored = isCurrent || hasSaved ? await call("step", { runId, id }) : {};
  const saved = hasSaved ? stored.saved : undefined;
  const failure = isCurrent && step.error ? stored.failure : undefined;
  if (attempt === undefined) return { attempt, saved, error: step.error, failure };

  const { start, chunk, number, from, to = from, end, error } = attempt;
  const next = attempts.slice(attempts.indexOf(attempt) + 1).find((it) => it.end === "done");
  const byStart = (next?.start ?? history.starts.at(-1) ?? start).number;
  const replaced = end === "done" && !hasSaved ? { from, to, byStart } : undefined;
  const kept = await call("attempt", { runId, id, start: start.number, chunk, number, replaced });
  return {
    attempt,
    asked: kept.asked,
    saved: saved ?? kept.replaced,
    error,
    failure: kept.failure ?? failure,
  };
}

/** A model call's settings and messages, one by one. */
export function partsOfPrompt(asked: unknown): Part[] {
  if (typeof asked !== "object" || asked === null || Array.isArray(asked)) {
    return asked === undefined ? [] : [[undefined, asked]];
  }
  return Object.entries(asked).flatMap(([name, value]): Part[] => {
    const messages = Array.isArray(value) ? value.map(fieldsOf) : [];
    const isChat = messages.length > 0 && messages.every(({ role }) => typeof role === "string");
    return isChat
      ? messages.map(({ role, content }) => [role as string, content])
      : [[name, value]];
  });
}

/** What matters in a result. `toolCalls` is there only for a model's reply. */
export function gistOf(result: unknown): { value: unknown; toolCalls?: readonly unknown[] } {
  const { text, output, toolCalls, usage } = fieldsOf(result);
  const isReply = typeof text === "string" && Array.isArray(toolCalls) && usage !== undefined;
  return isReply ? { value: output ?? text, toolCalls } : { value: result };
}
