import { errorInfo } from "../data/errors.js";
import { toSavedFailure } from "../data/failure.js";
import { toJsonText } from "../data/json-text.js";
import type { Change, StepEntry } from "../data/snapshot.js";
import { checkStorable } from "../data/value.js";
import { bodyIds, type FailureBody, type ValueBody } from "./format.js";

/** A body is only for show, so a longer one is left out. */
const MAX_BODY_LENGTH = 1_000_000;

/** What the bodies need from their run. */
export interface BodySource {
  readonly keepsPrompts: boolean;
  save(change: Change): void;
  /** Whether this is the id of a tool's approval. */
  isToolWait(id: string): boolean;
}

/** Keeps, for one start, what the run's own records lack or are about to lose. */
export class Bodies {
  readonly #run: BodySource;
  readonly #start: number;

  constructor(run: BodySource, start: number) {
    this.#run = run;
    this.#start = start;
  }

  /** The record that `change` is for has been `before` until now. */
  replaced({ table, id, text }: Change, before: string): void {
    if (before.length > MAX_BODY_LENGTH) return;
    // Any other decision lives on as its step's result.
    if (table === "answers" && this.#run.isToolWait(id)) this.#put(bodyIds.decision(id), before);
    if (table !== "steps" || !this.#run.keepsPrompts) return;
    // A result that is only saved again, as under a new key, keeps its time.
    if (text && timeOf(text) === timeOf(before)) return;
    this.#put(bodyIds.result(this.#start, id), before);
  }

  failed(attempt: number, error: unknown, toolCalls: readonly unknown[]): void {
    const { causes, reply } = toSavedFailure(error);
    if (!causes && !reply && toolCalls.length === 0) return;
    const body: FailureBody = { causes, reply, toolCalls };
    const text = orElse(
      () => toJsonText(body, 0, MAX_BODY_LENGTH),
      () => JSON.stringify({ causes, reply }),
    );
    this.#put(bodyIds.failure(this.#start, attempt), text);
  }

  /** The run is done. Its value need not be storable, and then June keeps out of it. */
  returned(read: () => unknown): void {
    const start = this.#start;
    const text = orElse(
      () => {
        const value = read();
        if (value === undefined) return undefined;
        if (!this.#run.keepsPrompts) {
          throw new Error("This start kept its prompts out of the store.");
        }
        // First, since it gives up early on a huge value.
        const text = toJsonText({ start, value } satisfies ValueBody, 0, MAX_BODY_LENGTH);
        checkStorable(value, "The run's value");
        return text;
      },
      (error) => JSON.stringify({ start, problem: errorInfo(error).message } satisfies ValueBody),
    );
    if (text !== undefined) this.#put(bodyIds.value, text);
  }

  #put(id: string, text: string): void {
    this.#run.save({ table: "history", id, text });
  }
}

function timeOf(entry: string): number {
  return (JSON.parse(entry) as StepEntry).at ?? 0;
}

function orElse<T>(attempt: () => T, fallback: (error: unknown) => T): T {
  try {
    return attempt();
  } catch (error) {
    return fallback(error);
  }
}
