import { RunLockedError } from "../../core/data/errors.js";
import type { Change, Row } from "../../core/data/snapshot.js";
import type { Lease } from "../../core/ports/store.js";
import { hasEnded, type ReplyStatus, type UserMessage } from "./message.js";
import type { Chat } from "./options.js";
import { Entries, LOG_START, NO_REPLY, replyId } from "./records.js";
import { saveMessage, saveReply, type Turn } from "./records.js";

const RUN_STATUS = {
  running: "waiting",
  waiting: "waiting",
  done: "done",
  failed: "failed",
  stopped: "aborted",
} as const satisfies Record<ReplyStatus, Parameters<Lease["release"]>[0]>;

/** A chat whose run this process has locked, with all that it had stored by then. */
export class HeldChat {
  readonly lease: Lease;
  /** Fires once the lock is known to be gone. */
  readonly lost: AbortController;
  readonly entries: Entries;
  readonly turns: Turn[];
  /** The last turn's pauses, waits, answers and retries. */
  unfinished: readonly Row[];

  /** Gives undefined if another request has the chat, unless it is to be taken from that one. */
  static async open({ store, runId }: Chat, takeover = false): Promise<HeldChat | undefined> {
    const lost = new AbortController();
    let lease: Lease | undefined;
    try {
      lease = await store.open(runId, { takeover, onLost: (error) => lost.abort(error) });
      return new HeldChat(lease, lost, await store.history(runId, LOG_START));
    } catch (error) {
      await lease?.release("waiting").catch(() => {});
      if (error instanceof RunLockedError) return undefined;
      throw error;
    }
  }

  private constructor(lease: Lease, lost: AbortController, log: readonly Row[]) {
    this.lease = lease;
    this.lost = lost;
    this.entries = new Entries(lease.rows);
    this.turns = this.entries.turns(log);
    this.unfinished = lease.rows.filter(({ table }) => table !== "steps" && table !== "spend");
  }

  get last(): Turn | undefined {
    return this.turns.at(-1);
  }

  /** The number of the last row of the turn's log that its record had replaced. */
  loggedInRecord(turn: number): number {
    return this.entries.reply(turn, []).logged;
  }

  /** Adds a turn, and in the same write ends the one before it. */
  async begin(message: UserMessage): Promise<void> {
    const number = this.turns.length + 1;
    await this.lease.write([...this.#endLast(), saveMessage(number, message)]);
    this.turns.push({ number, message, reply: NO_REPLY });
  }

  stop(): Promise<void> {
    return this.lease.write(this.#endLast());
  }

  /** Lets go without having driven a turn. One that is unfinished is then due. */
  release(): Promise<void> {
    return this.lease.release(RUN_STATUS[this.last?.reply.status ?? "done"]);
  }

  /** Ends the last turn for good: with its waits gone, no late answer can make a tool run. */
  #endLast(): Change[] {
    const { last } = this;
    const changes: Change[] = this.unfinished.map(({ table, id }) => ({ table, id }));
    this.unfinished = [];
    if (last === undefined || hasEnded(last.reply)) return changes;
    const status = this.entries.has(replyId(last.number)) ? "done" : "stopped";
    const reply = { ...last.reply, status } as const;
    this.turns[last.number - 1] = { ...last, reply };
    return [...changes, ...saveReply(last.number, reply, this.loggedInRecord(last.number))];
  }
}
