import type { ErrorInfo } from "../../core/data/errors.js";
import type { Change, Row } from "../../core/data/snapshot.js";
import type { Lease } from "../../core/ports/store.js";
import type { Draft } from "./edits.js";
import { type HeldChat, RUN_STATUS } from "./held-chat.js";
import type { Reply } from "./message.js";
import { saveEdits, saveReply, stopId, type Turn } from "./records.js";

/** How far another process may lag behind a reply's text. */
const FLUSH_MS = 100;

/**
 * The lease of the run that makes one turn's reply. Each of the run's writes carries the edits to
 * the reply so far, so what is shown never falls behind what a resume would go on from.
 */
export class TurnLease implements Lease {
  readonly nonce: string;
  readonly rows: readonly Row[];
  readonly #stop = new AbortController();
  readonly #held: HeldChat;
  readonly #turn: number;
  readonly #draft: Draft;
  #logged: number;
  #loggedInRecord: number;
  #writing = 0;
  #unwatch: (() => void) | undefined;

  constructor(held: HeldChat, turn: Turn, draft: Draft, rows: readonly Row[]) {
    this.nonce = held.lease.nonce;
    this.rows = rows;
    this.#held = held;
    this.#turn = turn.number;
    this.#draft = draft;
    this.#logged = turn.reply.logged;
    this.#loggedInRecord = held.loggedInRecord(turn.number);
    this.#watch();
  }

  /** Fires when the turn is asked to stop. */
  get stopped(): AbortSignal {
    return this.#stop.signal;
  }

  write(changes: readonly Change[]): Promise<void> {
    return this.#write([...changes, ...this.#logEdits()]);
  }

  answers(): Promise<Row[]> {
    return this.#held.lease.answers();
  }

  watch(listener: () => void): () => void {
    return this.#held.lease.watch(listener);
  }

  async park(waits: readonly string[]): Promise<boolean> {
    await this.#saveWhole({ status: "waiting" });
    const parked = await this.#held.lease.park(waits);
    if (!parked) this.#watch();
    return parked;
  }

  /** The run's end is not yet the turn's, which `end` records. */
  async release(): Promise<void> {}

  async end(ending: Omit<Reply, "parts">, error?: ErrorInfo): Promise<void> {
    await this.#saveWhole(ending);
    await this.#held.lease.release(RUN_STATUS[ending.status], error);
  }

  /** Lets go after a fault of the store, and leaves the turn for the next request to take up. */
  async abandon(): Promise<void> {
    this.#unwatch?.();
    await this.#held.lease.release("waiting").catch(() => {});
  }

  #watch(): void {
    const unwatch = this.watch(() => void this.#look());
    const timer = setInterval(() => {
      const changes = this.#writing > 0 ? [] : this.#logEdits();
      if (changes.length > 0) this.#write(changes).catch(() => {});
    }, FLUSH_MS);
    this.#unwatch = () => {
      unwatch();
      clearInterval(timer);
      this.#unwatch = undefined;
    };
  }

  /** The read fails if the run has been taken, so that too is noticed at once. */
  async #look(): Promise<void> {
    try {
      const answers = await this.answers();
      if (answers.some(({ id }) => id === stopId(this.#turn))) this.#stop.abort();
    } catch (error) {
      if (this.#unwatch) this.#held.lost.abort(error);
    }
  }

  #logEdits(): Change[] {
    const edits = this.#draft.takeUnsaved();
    return edits.length === 0 ? [] : [saveEdits(this.#turn, ++this.#logged, edits)];
  }

  #saveWhole(ending: Omit<Reply, "parts">): Promise<void> {
    this.#unwatch?.();
    this.#draft.takeUnsaved();
    const reply = { ...ending, parts: this.#draft.parts, logged: this.#logged };
    const changes = saveReply(this.#turn, reply, this.#loggedInRecord);
    this.#loggedInRecord = this.#logged;
    return this.#write(changes);
  }

  /** After one write has failed there is no other, which would leave a gap in the log. */
  async #write(changes: readonly Change[]): Promise<void> {
    const { lease, lost } = this.#held;
    lost.signal.throwIfAborted();
    this.#writing++;
    try {
      await lease.write(changes);
    } catch (error) {
      lost.abort(error);
      throw error;
    } finally {
      this.#writing--;
    }
  }
}
