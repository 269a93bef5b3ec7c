import { UNKNOWN } from "./counts.js";
import {
  NO_GROUPS,
  addGroup,
  type PriceClass,
  type RequestGroups,
  type RequestGroup,
} from "./request-group.js";

/** The requests of one step. Until a request is settled, its usage is unknown. */
export class StepSpend {
  /** Every attempt in this start of the run. */
  spent = NO_GROUPS;
  /** The latest attempt, with the pauses that it went on from: what reusing its result saves. */
  attempt = NO_GROUPS;
  readonly #unsettled = new Set<() => void>();
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /** Some of the attempt has been paid for. */
  get hasPaid(): boolean {
    return this.attempt.length > 0;
  }

  begin(carried: RequestGroups): void {
    this.attempt = carried;
  }

  /** A request went out, which `abandon` settles as unknown. Gives the way to say what it used. */
  sent(priceClass: PriceClass, abandon: () => void): (used: RequestGroup) => void {
    const unknown = { priceClass, counts: UNKNOWN };
    this.#unsettled.add(abandon);
    this.#addGroup(unknown);
    return (used) => {
      this.#unsettled.delete(abandon);
      this.#addGroup(used);
      this.#addGroup(unknown, -1);
    };
  }

  /** Takes in requests that were made on its behalf. */
  add(groups: RequestGroups): void {
    for (const group of groups) this.#addGroup(group);
  }

  abandon(): void {
    for (const abandon of this.#unsettled) abandon();
  }

  #addGroup(group: RequestGroup, sign: 1 | -1 = 1): void {
    const isFirstAttempt = this.attempt === this.spent;
    this.spent = addGroup(this.spent, group, sign);
    this.attempt = isFirstAttempt ? this.spent : addGroup(this.attempt, group, sign);
    this.#onChange();
  }
}
