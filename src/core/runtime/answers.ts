import { loadValidator } from "../data/answer-schema.js";
import { type AnswerTarget, prepareAnswer } from "../data/answer.js";
import { AnswerRejectedError, errorInfo } from "../data/errors.js";
import { change } from "../data/snapshot.js";
import type { AnswerOptions, AnswerRecord } from "../data/wait.js";
import type { Message } from "../machine/protocol.js";
import { firstHolderOf, statusOf } from "../machine/queries.js";
import { lookup } from "../machine/state.js";
import type { Clock } from "../ports/clock.js";
import type { Actor } from "./actor.js";
import type { DriverClaims } from "./driver-claims.js";
import type { RunOptions } from "./options.js";
import type { SavedRecords } from "./saved-records.js";
import type { Storage } from "./storage.js";

interface Needs extends Pick<RunOptions, "store" | "runId"> {
  readonly actor: Pick<Actor, "state" | "ended" | "send" | "busy" | "interrupt">;
  readonly clock: Clock;
  readonly records: SavedRecords;
  readonly storage: Pick<Storage, "lease" | "flush">;
  readonly claims: Pick<DriverClaims, "get">;
}

/** Brings answers to the machine: those given in this process, and those that the store has taken. */
export class Answers {
  readonly #needs: Needs;
  #unwatch: (() => void) | undefined;
  #reading: Promise<void> = Promise.resolve();
  #nextRead: Promise<void> | undefined;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  /** Validates and saves an answer. The run stays open meanwhile. */
  async give(id: string, value: unknown, options?: AnswerOptions): Promise<void> {
    const { actor, storage, store, runId } = this.#needs;
    const done = actor.busy();
    try {
      await this.#askWork(id, value);
      if (store === undefined || runId === undefined) {
        return await this.#giveInMemory(id, value, options);
      }
      await storage.flush().catch(() => {});
      await store.answer(runId, id, value, options);
      await this.read();
    } finally {
      done();
    }
  }

  /** Only the process that has a step's work can hold an answer to all of its schema. */
  async #askWork(id: string, value: unknown): Promise<void> {
    const { actor, claims } = this.#needs;
    const holder = firstHolderOf(actor.state, id);
    try {
      if (holder !== undefined) await claims.get(holder)?.work.checkAnswer?.(value);
    } catch (error) {
      throw new AnswerRejectedError(id, "invalid", errorInfo(error).message);
    }
  }

  async #giveInMemory(id: string, value: unknown, options?: AnswerOptions): Promise<void> {
    const { actor, clock, records } = this.#needs;
    const decide = prepareAnswer(id, value, options);
    await loadValidator();
    const accept = (): Message => {
      const answer = decide(this.#targetOf(id), clock.now());
      records.apply(change("answers", id, answer));
      return { type: "Answered", id, answer };
    };
    // This refuses the answer at once: the mailbox of a run that has ended may not be read again.
    if (actor.ended) accept();
    // Decided in the mailbox's order, so that of two answers given at once the second is refused.
    await new Promise<void>((resolve, reject) =>
      actor.send(() => {
        try {
          const message = accept();
          resolve();
          return message;
        } catch (error) {
          return reject(error);
        }
      }),
    );
  }

  #targetOf(id: string): AnswerTarget {
    const { state, ended } = this.#needs.actor;
    return {
      run: ended ? "gone" : undefined,
      wait: lookup(state.waits, id),
      answer: lookup(state.answers, id),
      finished: statusOf(state, id) === "done",
    };
  }

  /** Passes on every answer that the store has accepted by now. Callers share reads. */
  read(): Promise<void> {
    this.#nextRead ??= this.#reading.then(() => {
      this.#nextRead = undefined;
      return (this.#reading = this.#readNow());
    });
    return this.#nextRead;
  }

  async #readNow(): Promise<void> {
    const { actor, records, storage } = this.#needs;
    try {
      // An answer that the run has used must be gone from the store before the store is asked.
      await storage.flush();
      const rows = actor.ended ? [] : ((await storage.lease?.answers()) ?? []);
      for (const row of rows) {
        const answer = JSON.parse(row.text) as AnswerRecord;
        // The run has saved this one itself.
        if (answer.batched) continue;
        actor.send(() => {
          if (lookup(actor.state.waits, row.id)?.status !== "answered") records.apply(row);
          return { type: "Answered", id: row.id, answer };
        });
      }
    } catch (error) {
      actor.interrupt(error);
    }
  }

  /** Follows the store's answers from now on. */
  watch(): void {
    const { actor, storage } = this.#needs;
    if (storage.lease === undefined || actor.ended) return;
    this.#unwatch ??= storage.lease.watch(() => void this.read());
    void this.read();
  }

  close(): void {
    this.#unwatch?.();
  }
}
