// What a chat stores in its run. docs/formats.md describes it.
import type { ModelMessage } from "ai";
import { quote, UsageError } from "../../core/data/errors.js";
import { type Change, change, type Row, type StepEntry } from "../../core/data/snapshot.js";
import { decodeValue, encodeValue, type Json } from "../../core/data/value.js";
import { applyEdit, type Edit } from "./edits.js";
import type { Reply, UserMessage } from "./message.js";

/** The cache key of a chat's own records, which has their version. */
const FORMAT = "chat:1";

export const messageId = (turn: number): string => `message-${turn}`;
/** The id of the model call, and of the message that shows it. */
export const replyId = (turn: number): string => `reply-${turn}`;
export const shownId = (turn: number): string => `shown-${turn}`;
/** What later turns tell the model of a reply that was cut short. */
export const toldId = (turn: number): string => `told-${turn}`;
/** A message under this id asks whoever drives the turn to stop it. */
export const stopId = (turn: number): string => `stop-${turn}`;

/** Every row of the log has an id after this one, and no other row of history has. */
export const LOG_START = "live:";

export function logId(turn: number, number: number): string {
  return LOG_START + [turn, number].map((it) => String(it).padStart(10, "0")).join(":");
}

export interface SavedReply extends Reply {
  /** The number of the last row of the turn's log that this includes. */
  readonly logged: number;
}

export const NO_REPLY: SavedReply = { status: "running", parts: [], logged: 0 };

export interface Turn {
  /** Counted from 1. */
  readonly number: number;
  readonly reply: SavedReply;
}

/** The entries of a run's `steps`, by id, each parsed when it is asked for. */
export class Entries {
  readonly #texts = new Map<string, string>();

  constructor(rows: readonly Row[]) {
    this.add(rows);
  }

  add(rows: readonly Change[]): void {
    for (const { table, id, text } of rows) {
      if (table === "steps" && text) this.#texts.set(id, text);
    }
  }

  has(id: string): boolean {
    return this.#texts.has(id);
  }

  value(id: string): unknown {
    const entry = this.#entry(id);
    return entry && decodeValue(entry);
  }

  /** The message of each turn. */
  messages(): UserMessage[] {
    const messages: UserMessage[] = [];
    for (let turn = 1; this.has(messageId(turn)); turn++) {
      messages.push(this.#own(messageId(turn)) as UserMessage);
    }
    return messages;
  }

  /** The turn's reply, as its record or `known` has it, whichever is later, and then its log. */
  reply(turn: number, log: readonly Row[], known = NO_REPLY): SavedReply {
    const saved = this.#own(shownId(turn)) as SavedReply | undefined;
    const base = saved && saved.logged >= known.logged ? saved : known;
    const parts = [...base.parts];
    let { logged } = base;
    for (const { id, text } of log) {
      if (id !== logId(turn, logged + 1)) continue;
      for (const edit of JSON.parse(text) as Edit[]) applyEdit(parts, edit);
      logged++;
    }
    return logged === base.logged ? base : { status: "running", parts, logged };
  }

  #entry(id: string): StepEntry | undefined {
    const text = this.#texts.get(id);
    return text === undefined ? undefined : (JSON.parse(text) as StepEntry);
  }

  #own(id: string): unknown {
    const entry = this.#entry(id);
    if (entry === undefined || entry.cacheKey === FORMAT) return entry?.value;
    throw new UsageError(
      `The chat's record ${quote(id)} has the format ${quote(entry.cacheKey)}, and this June ` +
        `reads ${quote(FORMAT)}. Upgrade June.`,
    );
  }
}

export function saveMessage(turn: number, message: UserMessage): Change {
  return saveOwn(messageId(turn), message);
}

export function saveTold(turn: number, messages: readonly ModelMessage[]): Change {
  return change("steps", toldId(turn), { cacheKey: FORMAT, ...encodeValue(messages), final: true });
}

export function saveEdits(turn: number, number: number, edits: readonly Edit[]): Change {
  return { table: "history", id: logId(turn, number), text: JSON.stringify(edits) };
}

/** Saves a reply whole, in place of the rows of its log that follow the number `after`. */
export function saveReply(turn: number, reply: SavedReply, after: number): Change[] {
  const deletions = Array.from({ length: reply.logged - after }, (_, at) => ({
    table: "history" as const,
    id: logId(turn, after + at + 1),
  }));
  return [saveOwn(shownId(turn), reply), ...deletions];
}

function saveOwn(id: string, value: object): Change {
  return change("steps", id, { cacheKey: FORMAT, value: value as Json, final: true });
}
