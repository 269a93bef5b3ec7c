import { type ErrorInfo, quote, RunNotFoundError } from "../data/errors.js";
import type { Tags } from "../data/tags.js";
import { checkSize, decodeValue, encodeValue, type Stored } from "../data/value.js";
import type { RunState, Standing } from "../ports/run-queues.js";
import type { RunRow } from "../ports/store-backend.js";
import type { RunStatus } from "../ports/store.js";

/** All that is stored about a run, its rows aside. */
export interface Run extends Omit<RunRow, "details">, Standing {
  readonly nonce: string;
  readonly input: Stored;
  /** The waits that a parked run stopped for. Other open waits are ones that it did not reach. */
  readonly parkedOn?: readonly string[];
  readonly error?: ErrorInfo;
  readonly tags?: Tags;
  /** These four are of a run that was submitted to a queue. */
  readonly queue?: string;
  readonly key?: string;
  readonly parent?: string;
  readonly unconcluded?: true;
  /** It is no run, but a time that the store keeps in `wakeAt`. */
  readonly isBookmark?: true;
  readonly createdAt: number;
  readonly openedAt?: number;
  readonly updatedAt: number;
}

export function hasEnded(status: RunStatus): status is "done" | "failed" | "aborted" {
  return status === "done" || status === "failed" || status === "aborted";
}

/** Its key goes to the next run, its parent hears of it and, if it was cancelled, so do its children. */
export function endOf({ queue, key, parent }: Run, status: Run["status"]): Partial<Run> {
  const concernsOthers = key !== undefined || parent !== undefined || status === "aborted";
  return {
    wakeAt: null,
    turn: undefined,
    ...(queue !== undefined && concernsOthers && { unconcluded: true }),
  };
}

export function toRunState(run: Run): RunState {
  return { ...run, input: decodeValue(run.input), isParked: Boolean(run.parkedOn?.length) };
}

export function encodeInput(runId: string, input: unknown): Stored {
  const subject = `The input of run ${quote(runId)}`;
  const encoded = encodeValue(input, subject);
  checkSize(JSON.stringify(encoded), subject);
  return encoded;
}

/** A waiting run has something new to go on with. */
export function dueBy(run: Run, now: number): Run {
  return run.status === "waiting" ? { ...run, wakeAt: Math.min(run.wakeAt ?? now, now) } : run;
}

export function notFound(runId: string): RunNotFoundError {
  return new RunNotFoundError(
    `The store has no run ${quote(runId)}. list() gives the runs that it has.`,
  );
}
