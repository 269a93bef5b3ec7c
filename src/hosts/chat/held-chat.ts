import { Journal } from "../../adapters/ai/journal.js";
import { RunLockedError } from "../../core/data/errors.js";
import type { Change, Row } from "../../core/data/snapshot.js";
import { decodeValue } from "../../core/data/value.js";
import type { Lease } from "../../core/ports/store.js";
import { recordsOf } from "../../core/store/rows.js";
import { type ReplyStatus, shownParts, type UserMessage } from "./message.js";
import type { Chat } from "./options.js";
import {
  Entries,
  LOG_START,
  messageId,
  NO_REPLY,
  replyId,
  saveMessage,
  saveReply,
  saveTold,
  toldId,
  type Turn,
} from "./records.js";
import { retell } from "./retell.js";

/** How a chat's run is left when nobody drives it. One with an unfinished turn is due. */
export const RUN_STATUS = {
  running: "waiting",
  waiting: "waiting",
  done: "done",
  failed: "failed",
  stopped: "aborted",
} as const satisfies Record<ReplyStatus, Parameters<Lease["release"]>[0]>;

interface Opened {
  readonly lease: Lease;
  readonly lost: AbortController;
  readonly log: readonly Row[];
  readonly deaths: number;
}

/** A chat whose run this process has locked, with all that it had stored by then. */
export class HeldChat {
  readonly lease: Lease;
  /** Fires once this process can write no more. */
  readonly lost: AbortController;
  readonly entries: Entries;
  readonly messages: UserMessage[];
  last: Turn | undefined;
  /** The last turn's pauses, waits, answers and retries. */
  unfinished: readonly Row[];
  /** How many processes in a row have died while they drove the last turn. */
  deaths: number;

  /** Gives undefined if another request has the chat, unless it is to be taken from that one. */
  static async open({ store, runId }: Chat, takeover = false): Promise<HeldChat | undefined> {
    // Opening a run changes it, so a chat of a later format is refused before that.
    new Entries(await store.rows(runId, "steps", [messageId(1)])).messages();
    const lost = new AbortController();
    let lease: Lease | undefined;
    let deaths = 0;
    try {
      lease = await store.open(runId, {
        takeover,
        onLost: (error) => lost.abort(error),
        onlyIf(run) {
          deaths = run?.status === "running" ? (run.deaths ?? 0) + 1 : 0;
          return true;
        },
      });
      return new HeldChat({ lease, lost, deaths, log: await store.history(runId, LOG_START) });
    } catch (error) {
      await lease?.release("waiting").catch(() => {});
      if (error instanceof RunLockedError) return undefined;
      throw error;
    }
  }

  private constructor({ lease, lost, log, deaths }: Opened) {
    this.lease = lease;
    this.lost = lost;
    this.deaths = deaths;
    this.entries = new Entries(lease.rows);
    this.messages = this.entries.messages();
    const number = this.messages.length;
    this.last = number === 0 ? undefined : { number, reply: this.entries.reply(number, log) };
    this.unfinished = lease.rows.filter(({ table }) => table !== "steps" && table !== "spend");
  }

  /** What the last turn's model call has saved, while it has no result. */
  get journal(): Journal {
    const pause = recordsOf("pauses", this.unfinished).get(replyId(this.messages.length));
    return new Journal(pause && decodeValue(pause.state));
  }

  /** The number of the last row of the turn's log that its record has replaced. */
  loggedInRecord(turn: number): number {
    return this.entries.reply(turn, []).logged;
  }

  /** Adds a turn, and in the same write closes the one before it. */
  async begin(message: UserMessage): Promise<void> {
    const number = this.messages.length + 1;
    const status = this.last?.reply.status === "failed" ? "failed" : "stopped";
    await this.#write([...this.#closeLast(status), saveMessage(number, message)]);
    this.messages.push(message);
    this.last = { number, reply: NO_REPLY };
    this.deaths = 0;
  }

  async stop(turn: number): Promise<void> {
    if (turn === this.messages.length) await this.#write(this.#closeLast("stopped"));
  }

  release(): Promise<void> {
    return this.lease.release(RUN_STATUS[this.last?.reply.status ?? "done"]);
  }

  /** Ends the last turn for good: with its waits gone, no late answer can make a tool run. */
  #closeLast(unlessDone: "failed" | "stopped"): Change[] {
    const { last, entries } = this;
    if (last === undefined) return [];
    const { number } = last;
    const changes: Change[] = this.unfinished.map(({ table, id }) => ({ table, id }));
    const status = entries.has(replyId(number)) ? "done" : unlessDone;
    const reply = { ...last.reply, status } as const;
    if (status !== last.reply.status) {
      changes.push(...saveReply(number, reply, this.loggedInRecord(number)));
    }
    if (status !== "done" && !entries.has(toldId(number))) {
      changes.push(saveTold(number, retell(shownParts(reply), this.journal)));
    }
    this.last = { number, reply };
    this.unfinished = [];
    return changes;
  }

  async #write(changes: readonly Change[]): Promise<void> {
    await this.lease.write(changes);
    this.entries.add(changes);
  }
}
