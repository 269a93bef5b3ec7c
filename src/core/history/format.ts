// The rows of a run's `history` table. Stores keep them for ever: docs/formats.md describes the
// format, and test/inspector/history-v1.json is a sample that must always be readable.
import type { Edit } from "../data/code.js";
import type { ErrorInfo } from "../data/errors.js";
import type { SavedFailure } from "../data/failure.js";
import type { StepStatus } from "../data/step.js";
import type { Usage } from "../data/usage.js";
import type { Json } from "../data/value.js";
import type { Price } from "../ports/prices.js";

export const VERSION = 1;

/** It is rewritten with each chunk. It sorts last, so every read of newer chunks includes it. */
export const HEAD_ID = "head";

export interface Head {
  readonly version: number;
  /** How often the run has been started. */
  readonly starts: number;
  /** The highest chunk number so far. None is used twice. */
  readonly chunks: number;
  /** The latest tree: the start that it is from, and its chunks in order. */
  readonly tree?: { readonly start: number; readonly pages: readonly PageRef[] };
  /** The beginnings of the latest long prompts. */
  readonly stems?: readonly Stem[];
  /** The prices that its starts were given, the latest first. */
  readonly prices?: readonly KeptPrices[];
  /** The options with which the command last drove it. */
  readonly flags?: readonly string[];
}

/** A `budget.prices`: the user's own and, if `listed`, the list prices for other models. */
export interface KeptPrices {
  readonly own: Readonly<Record<string, Price | string>>;
  readonly listed?: true;
}

/** The first `length` characters of a prompt's JSON: where that is, and hashes of their end and of them all. */
export type Stem = readonly [
  chunk: number,
  attempt: number,
  length: number,
  sample: number,
  hash: number,
];

/** With `reused`, each step that the page has as `"done"` was reused. So a resume needn't rewrite it. */
type PageRef = readonly [chunk: number, digest: string, reused?: true];

export function chunkId(number: number): string {
  return `chunk:${String(number).padStart(10, "0")}`;
}

/** Prompts sort before all chunks, so that reading a timeline never loads them. */
export function promptsId(chunk: number): string {
  return `asked:${chunk}`;
}

/** A body is read only when it is shown, so these sort before all chunks too. */
export const bodyIds = {
  /** The record of `steps` that this start replaced. */
  result: (start: number, stepId: string): string => `body:result:${start}:${stepId}`,
  /** The record of `answers` that a tool's approval has used. */
  decision: (waitId: string): string => `body:decision:${waitId}`,
  failure: (start: number, attempt: number): string => `body:failure:${start}:${attempt}`,
  value: "body:value",
};

/** What is known of an attempt's failure, besides the error's name and message. */
export interface FailureBody extends Pick<SavedFailure, "causes" | "reply"> {
  readonly toolCalls?: readonly unknown[];
}

/** What a start returned, or why that was not kept. */
export interface ValueBody {
  readonly start: number;
  readonly value?: unknown;
  readonly problem?: string;
}

export type Chunk = LogChunk | TreeChunk;

/** A stretch of one start's log. An entry's `ms` counts from `at`. */
export interface LogChunk {
  readonly start: number;
  readonly at: number;
  readonly log: readonly Entry[];
}

export type Entry =
  | readonly [type: "open", ms: number]
  /** Begins an attempt. The attempts of a start are numbered from 0. */
  | readonly [type: "run", ms: number, id: string, cause?: Cause]
  /** The step's result was copied from the cache. */
  | readonly [type: "cached", ms: number, id: string]
  /** Ends the attempt with this number or, given an id, a step that was waiting. */
  | readonly [type: AttemptEnd, ms: number, attempt: number | string, result?: AttemptResult]
  | readonly [type: "close", ms: number, ending: Closing];

export type AttemptEnd = "done" | "failed" | "aborted" | "waiting";

/** What ran and why. With no fields, it is a plain function under whose id nothing was saved. */
export interface Cause {
  readonly kind?: string;
  /** The parts of the key that differ from the saved result's. */
  readonly changed?: readonly string[];
  /** Why a saved result with the same key was not reused. */
  readonly reason?: "expired" | "edited";
  readonly resumed?: true;
}

interface AttemptResult {
  readonly error?: ErrorInfo;
  /** What the step has used in this start, its earlier attempts included. */
  readonly usage?: Usage;
}

export interface Closing {
  readonly status: "done" | "waiting" | "failed" | "aborted";
  readonly error?: ErrorInfo;
  /** How many steps the start reused. */
  readonly reused: number;
}

/** A stretch of the tree, parents before their children. */
interface TreeChunk {
  readonly nodes: readonly TreeNode[];
}

/** Only a step has a status. */
export type TreeNode = readonly [
  depth: number,
  type: string,
  id?: string,
  status?: StepStatus | "reused",
  details?: NodeDetails,
];

interface NodeDetails {
  readonly kind?: string;
  readonly error?: ErrorInfo;
  /** The first of the edits since the result that it reused was made. */
  readonly edited?: readonly Edit[];
}

/**
 * What the attempts that began in one chunk asked. With a `base`, `asked` is the JSON text that follows
 * the beginning of an earlier prompt's, whose chunk is 0 if it is this one.
 */
export type Prompts = readonly (readonly [
  attempt: number,
  asked: Json,
  base?: readonly [chunk: number, attempt: number, length: number],
])[];

/** The kind of a step that names none. */
export const DEFAULT_KIND = "function";

const MAX_MESSAGE_LENGTH = 10_000;

/** An error as history keeps it. A provider's message may quote a whole response. */
export function brief({ name, message }: ErrorInfo): ErrorInfo {
  return { name, message: clip(message, MAX_MESSAGE_LENGTH) };
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}
