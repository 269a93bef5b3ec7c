import { type Fingerprint, isFingerprint } from "./code.js";
import { quote, SnapshotError } from "./errors.js";
import type { SavedFailure } from "./failure.js";
import type { Key } from "./key.js";
import {
  checkSize,
  decodeValue,
  encodeValue,
  isPlainObject,
  type Json,
  type Stored,
} from "./value.js";
import type { AnswerRecord, WaitRecord } from "./wait.js";

/** A finished step: its key, its result, and what its model calls used. */
export interface StepEntry extends Key, Stored {
  /** The step was final when it finished. */
  readonly final?: true;
  readonly usage?: Json;
  /** When the result was made, in milliseconds since 1970. */
  readonly at?: number;
  /** The code that made it, if the run tracked code. */
  readonly code?: Fingerprint;
  /** A cache may have the result too, so dropping the step must tell the next start to ask again. */
  readonly cached?: true;
  /** What somebody has put in place of the result, as they gave it. It lasts as long as the key. */
  readonly correction?: Json;
}

/** The state that unfinished work has saved, and what its model calls had used by then. */
export interface Progress extends Stored {
  readonly usage?: Json;
}

/** An unfinished step: where it can go on from, and how it failed. A checkpoint has no waits. */
export interface PauseRecord extends Omit<Key, "parts"> {
  readonly state: Progress;
  readonly waits: readonly string[];
  /** The state outlasts an abort in the same start, and a failure that passes. */
  readonly lasting?: true;
  /** The step has waited for batches alone, so its result is still one for the cache. */
  readonly shares?: true;
  /** The step was final, so a run that is done without it keeps this. */
  readonly final?: true;
  /** The step has failed. Unless the state is `lasting`, it stands for nothing. */
  readonly failure?: SavedFailure;
  /** All that this says is that the step was dropped, and must not take its result from a cache. */
  readonly dropped?: true;
}

/** The attempt that a `<Retry>` has reached, and when that attempt may start. */
export interface RetryRecord {
  readonly attempt: number;
  readonly wakeAt: number;
}

/** What a run saves: tables of records by id. A snapshot and a store hold the same tables. */
export interface Tables {
  steps: StepEntry;
  pauses: PauseRecord;
  waits: WaitRecord;
  answers: AnswerRecord;
  retries: RetryRecord;
  spend: Json;
}

export type Table = keyof Tables;

/** Everything that a run has saved, as plain JSON. `delete snapshot.steps[id]` drops an entry. */
export interface Snapshot {
  version: 1;
  /** Tells this run from every other in idempotency keys. */
  nonce?: string;
  steps: Record<string, StepEntry>;
  pauses?: Record<string, PauseRecord>;
  waits?: Record<string, WaitRecord>;
  answers?: Record<string, AnswerRecord>;
  retries?: Record<string, RetryRecord>;
  spend?: Record<string, Json>;
}

/** One record as JSON text. `history` holds what the inspector shows, and is in no snapshot. */
export interface Row {
  readonly table: Table | "history";
  readonly id: string;
  readonly text: string;
}

/** A row to write, or, without `text`, to delete. */
export interface Change extends Omit<Row, "text"> {
  readonly text?: string;
}

/** The change that saves `record`, or deletes it if there is none. */
export function change<T extends Table>(table: T, id: string, record?: Tables[T]): Change {
  return record === undefined ? { table, id } : { table, id, text: JSON.stringify(record) };
}

type Fields = Record<string, unknown>;

function isStored(it: unknown): boolean {
  if (!isPlainObject(it)) return false;
  try {
    decodeValue(it);
    return true;
  } catch {
    return false;
  }
}

function isFailure(it: unknown): boolean {
  if (!isPlainObject(it) || typeof it.name !== "string" || typeof it.message !== "string") {
    return false;
  }
  const { causes = [], givenUpBy = [] } = it;
  return Array.isArray(givenUpBy) && Array.isArray(causes) && causes.every(isPlainObject);
}

const isOneOf = (value: unknown, ...options: string[]): boolean =>
  options.includes(value as string);

const isValid: Record<Table, (record: Fields) => boolean> = {
  steps: (it) =>
    typeof it.cacheKey === "string" &&
    isStored(it) &&
    (it.parts === undefined || isPlainObject(it.parts)) &&
    (it.at === undefined || Number.isFinite(it.at)) &&
    (it.code === undefined || isFingerprint(it.code)),
  pauses: (it) =>
    typeof it.cacheKey === "string" &&
    isStored(it.state) &&
    Array.isArray(it.waits) &&
    (it.failure === undefined || isFailure(it.failure)),
  waits: (it) =>
    isOneOf(it.kind, "tool", "approval", "receive", "sleep", "child", "batch") &&
    isOneOf(it.status, "open", "answered", "withdrawn", "expired") &&
    typeof it.stepId === "string" &&
    typeof it.token === "string" &&
    (it.wakeAt === undefined || Number.isFinite(it.wakeAt)),
  answers: (it) => Number.isFinite(it.at) && isStored(it),
  retries: (it) => Number.isInteger(it.attempt) && Number.isFinite(it.wakeAt),
  spend: () => true,
};

export const TABLES = Object.keys(isValid) as readonly Table[];

/** Checks a snapshot that a user gave, and takes it apart into rows. */
export function snapshotToRows(snapshot: unknown): Row[] {
  if (!isPlainObject(snapshot)) {
    const hint = typeof snapshot === "string" ? " (JSON text needs JSON.parse first)" : "";
    throw malformed(`it is ${quote(snapshot)}, not an object${hint}`);
  }
  const { version, nonce } = snapshot;
  if (typeof version === "number" && version > 1) {
    throw new SnapshotError(
      `The snapshot has version ${version}, and this June reads version 1. Upgrade June.`,
    );
  }
  if (version !== 1) throw malformed(`its version is ${quote(version)}, not 1`);
  if (nonce !== undefined && typeof nonce !== "string") throw malformed("its nonce is no string");
  return TABLES.flatMap((table) => {
    const records = snapshot[table];
    if (records === undefined && table !== "steps") return [];
    if (!isPlainObject(records)) throw malformed(`its "${table}" is ${quote(records)}`);
    return Object.entries(records).map(([id, record]) => {
      if (isPlainObject(record) && isValid[table](record)) {
        return { table, id, text: textOf(table, id, record) };
      }
      throw malformed(`${table}[${quote(id)}] is not a record that June wrote`);
    });
  });
}

function textOf(table: Table, id: string, record: Fields): string {
  const subject = { toString: () => `The snapshot's ${table}[${quote(id)}]` };
  try {
    const text = JSON.stringify(record);
    if (table === "steps") checkSize(text, subject);
    return text;
  } catch (error) {
    // It is too deep for the stack, or too long for a string. This says which.
    if (error instanceof RangeError) encodeValue(record, subject);
    throw error;
  }
}

/** Puts rows together as a snapshot, which shares nothing with any other. */
export function rowsToSnapshot(nonce: string, rows: Iterable<Row>): Snapshot {
  const tables = new Map<string, [string, unknown][]>([["steps", []]]);
  for (const { table, id, text } of rows) {
    if (table === "history") continue;
    if (!tables.has(table)) tables.set(table, []);
    tables.get(table)?.push([id, JSON.parse(text)]);
  }
  // Object.fromEntries defines properties, so "__proto__" is an id like any other.
  const sections = [...tables].map(([table, records]) => [table, Object.fromEntries(records)]);
  return { version: 1, nonce, ...Object.fromEntries(sections) } as Snapshot;
}

function malformed(problem: string): SnapshotError {
  return new SnapshotError(
    `The snapshot is malformed: ${problem}. Pass the snapshot of an earlier run, or none.`,
  );
}
