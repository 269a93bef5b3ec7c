// What the page asks of the server. Each method is a POST of JSON to `api/<method>`.
import type { ErrorInfo } from "../../core/data/errors.js";
import type { Row } from "../../core/data/snapshot.js";
import type { Usage } from "../../core/data/usage.js";
import type { Wait } from "../../core/data/wait.js";
import type { FailureBody, ValueBody } from "../../core/history/format.js";
import type { RunFilter, RunSummary } from "../../core/ports/store.js";

export interface Api {
  /** The newest runs that pass the search. */
  runs(query: RunSearch & { limit?: number }): Promise<{ runs: ListedRun[]; hasMore: boolean }>;
  /** A run, and the rows of its history that come after the id `after`. */
  run(query: { runId: string; after: string }): Promise<{ run: ShownRun; rows: readonly Row[] }>;
  /** What the store has of each step. It reads all of the run's results. */
  stored(query: { runId: string }): Promise<StoredRun>;
  /** What the run returned, and in which start unless a worker saved that. */
  value(query: { runId: string }): Promise<Partial<ValueBody>>;
  /** What the store has under a step's id. */
  step(query: { runId: string; id: string }): Promise<ShownStep>;
  /** What an attempt asked and what came of it, as far as that was kept. */
  attempt(query: AttemptQuery): Promise<ShownAttempt>;
  /** The first waits of the run or of a step, and what has become of those in `shown`. */
  waits(query: { runId: string; stepId?: string; shown?: readonly WaitRef[] }): Promise<ShownWaits>;
  answer(query: WaitRef & { runId: string; value: unknown }): Promise<object>;
}

export type RunSearch = Pick<RunFilter, "idPart" | "status" | "tags">;

export interface ListedRun extends Pick<RunSummary, "runId" | "status" | "wakeAt" | "updatedAt"> {
  /** How many waits need an answer, and can still take one. */
  readonly questions: number;
}

export interface ShownRun extends Omit<RunSummary, "waiting">, ListedRun {
  readonly waitCount: number;
  /** Its `usage.lifetime`. */
  readonly usage: Usage;
  /** Whether a client started it, for a worker to drive. */
  readonly hasWorker: boolean;
  /** The command that goes on with the run, if the command started it. */
  readonly resume?: { readonly command: string; readonly hasOptions: boolean };
}

export interface StoredRun {
  readonly openedAt?: number;
  readonly steps: readonly StoredStep[];
}

export interface StoredStep {
  readonly id: string;
  readonly result?: StoredResult;
  readonly failure?: ErrorInfo;
  readonly final?: true;
  /** Set if it has open waits: whether all have their answers, and when the first times out. */
  readonly waits?: { readonly areAnswered: boolean; readonly expiresAt?: number };
}

export interface StoredResult {
  /** When it was made. It is 0 if that is unknown. */
  readonly at: number;
  readonly usage?: Usage;
  readonly isCorrected?: true;
}

export interface ShownStep {
  readonly saved?: { readonly result: unknown; readonly cacheKey: string };
  readonly failure?: FailureBody;
}

export interface AttemptQuery {
  readonly runId: string;
  readonly id: string;
  readonly start: number;
  readonly chunk: number;
  readonly number: number;
  /** Set if its result has been replaced: when it was made, and the last start that can have done so. */
  readonly replaced?: { readonly from: number; readonly to: number; readonly byStart: number };
}

export interface ShownAttempt {
  readonly asked?: unknown;
  readonly replaced?: ShownStep["saved"];
  readonly failure?: FailureBody;
}

export type WaitRef = Pick<Wait, "id" | "token">;

/** What has become of a request that takes no answer any more. An answer may be gone once used. */
export interface Fate {
  readonly status: "answered" | "expired" | "withdrawn";
  readonly at?: number;
  readonly answer?: unknown;
}

export interface ShownWaits {
  /** Those that need an answer come first. The run has yet to act on any that has a fate. */
  readonly waits: readonly Wait[];
  /** How many more are pending. */
  readonly more: number;
  /** By token. */
  readonly fates: Readonly<Record<string, Fate | undefined>>;
}
