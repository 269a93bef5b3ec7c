import { add, EMPTY, post, UNKNOWN, type Tallies, type Tally } from "./tally.js";

/** The requests of one step. Until a request is settled, its usage is unknown. */
export class StepRecord {
  /** Every attempt in this start of the run. */
  spent = EMPTY;
  /** The latest attempt, with the pauses that it went on from: what reusing its result saves. */
  attempt = EMPTY;
  readonly #unsettled = new Set<() => void>();

  /** Some of the attempt has been paid for. */
  get underWay(): boolean {
    return this.attempt.size > 0;
  }

  begin(carried: Tallies): void {
    this.attempt = carried;
  }

  /** A request went out. `abandon` settles it as unknown. */
  sent(model: string, abandon: () => void): void {
    this.#unsettled.add(abandon);
    this.#post(model, UNKNOWN);
  }

  settled(model: string, abandon: () => void, used: Tally): void {
    this.#unsettled.delete(abandon);
    this.#post(model, add(used, UNKNOWN, -1));
  }

  abandon(): void {
    for (const abandon of this.#unsettled) abandon();
  }

  #post(model: string, tally: Tally): void {
    const isFirstAttempt = this.attempt === this.spent;
    this.spent = post(this.spent, model, tally);
    this.attempt = isFirstAttempt ? this.spent : post(this.attempt, model, tally);
  }
}
