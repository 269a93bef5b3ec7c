import { UNKNOWN } from "./counts.js";
import {
  NO_GROUPS,
  addGroup,
  addGroups,
  type PriceClass,
  type RequestGroups,
  type RequestGroup,
} from "./request-group.js";

interface OpenRequest {
  readonly priceClass: PriceClass;
  readonly abandon: () => void;
}

/** The requests of one step. Until a request is settled, its usage is unknown. */
export class StepSpend {
  #spent = NO_GROUPS;
  #attempt = NO_GROUPS;
  readonly #open = new Set<OpenRequest>();
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /** Every attempt in this start of the run. */
  get spent(): RequestGroups {
    return [...this.#open].reduce(addUnknown, this.#spent);
  }

  /** The latest attempt, with the pauses that it went on from: what reusing its result saves. */
  get attempt(): RequestGroups {
    return [...this.#open].reduce(addUnknown, this.#attempt);
  }

  /** Some of the attempt has been paid for. */
  get hasPaid(): boolean {
    return this.#open.size > 0 || this.#attempt.length > 0;
  }

  begin(carried: RequestGroups): void {
    this.#attempt = carried;
  }

  /** A request went out, which `abandon` settles as unknown. Gives the way to say what it used. */
  sent(priceClass: PriceClass, abandon: () => void): (used: RequestGroup) => void {
    const request = { priceClass, abandon };
    this.#open.add(request);
    this.#onChange();
    return (used) => {
      this.#open.delete(request);
      this.add([used]);
    };
  }

  /** Takes in requests that have ended, its own or those that were made on its behalf. */
  add(groups: RequestGroups): void {
    const isFirstAttempt = this.#attempt === this.#spent;
    this.#spent = addGroups(this.#spent, groups);
    this.#attempt = isFirstAttempt ? this.#spent : addGroups(this.#attempt, groups);
    this.#onChange();
  }

  abandon(): void {
    for (const { abandon } of this.#open) abandon();
  }
}

function addUnknown(groups: RequestGroups, { priceClass }: OpenRequest): RequestGroups {
  return addGroup(groups, { priceClass, counts: UNKNOWN });
}
