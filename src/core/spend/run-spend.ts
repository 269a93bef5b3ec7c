import { change, type Change } from "../data/snapshot.js";
import { decide } from "./budget-policy.js";
import { countsOf } from "./counts.js";
import { encodeRecord } from "./format.js";
import type { CheckedBudget } from "./options.js";
import { type RequestEstimate, atWorst, expected } from "./request-estimate.js";
import {
  NO_GROUPS,
  addGroup,
  addGroups,
  byModel,
  type RequestGroups,
  type RequestGroup,
} from "./request-group.js";
import { RequestQueue } from "./request-queue.js";

/** Where a run's spend is saved. */
export interface SpendStorage {
  save(change: Change): void;
  /** Resolves once all that has been saved is on disk. */
  written(): Promise<void>;
}

/** One request's share of the budget. */
export interface BudgetReservation {
  /** Resolves once it is decided. Undefined if that was at once. */
  readonly served: Promise<void> | undefined;
  /** The output cap that was reserved for. Undefined, once decided, if the request cannot fit. */
  cap(): number | undefined;
  /** Frees what was reserved, for a request that was never sent. */
  cancel(): void;
  /** Replaces what was reserved with what was used. */
  settle(used: RequestGroup): void;
}

/**
 * All that a run has spent, over its restarts, and what its running requests have reserved.
 * The `spend` table has one row for each model. A reservation is in it as a request of unknown
 * usage, which is just what it becomes if the process dies.
 */
export class RunSpend {
  readonly #storage: SpendStorage;
  readonly #queue = new RequestQueue();
  #ended: RequestGroups;
  #running = NO_GROUPS;
  /** The same with their unsure input, which others leave room for, and a crash doesn't charge. */
  #runningAtWorst = NO_GROUPS;

  constructor(ended: RequestGroups, storage: SpendStorage) {
    this.#storage = storage;
    this.#ended = ended;
  }

  get ended(): RequestGroups {
    return this.#ended;
  }

  get runningAtWorst(): RequestGroups {
    return this.#runningAtWorst;
  }

  get lifetime(): RequestGroups {
    return addGroups(this.#ended, this.#running);
  }

  reserve(budget: CheckedBudget, estimate: RequestEstimate, hasPaid: boolean): BudgetReservation {
    let cap: number | undefined;
    const hold = (sign: 1 | -1): void => {
      const assumed = (it: RequestEstimate): RequestGroup =>
        budget.prices.classify(
          it.priceClass,
          countsOf({}, () => expected(it, cap)),
        );
      this.#running = addGroup(this.#running, assumed(estimate), sign);
      this.#runningAtWorst = addGroup(this.#runningAtWorst, assumed(atWorst(estimate)), sign);
    };
    const entry = this.#queue.join(hasPaid, () => {
      const decision = decide(budget, this.#ended, this.#runningAtWorst, estimate);
      if (decision.kind !== "go") return decision.kind === "exceeded";
      cap = decision.cap;
      hold(1);
      return true;
    });
    const release = (used?: RequestGroup): void => {
      if (cap === undefined) return entry.leave();
      hold(-1);
      this.record(estimate.priceClass.model, used);
      this.#queue.advance();
    };
    return { served: entry.served, cap: () => cap, cancel: () => release(), settle: release };
  }

  /** Adds what a request used, and saves in the background. */
  record(model: string, used: RequestGroup | undefined): void {
    if (used) this.#ended = addGroup(this.#ended, used);
    this.#save(model);
  }

  /** Counts `after` as ended in place of `before`, and saves in the background. */
  replace(before: RequestGroups, after: RequestGroups): void {
    for (const group of before) this.#ended = addGroup(this.#ended, group, -1);
    this.#ended = addGroups(this.#ended, after);
    for (const model of byModel([...before, ...after]).keys()) this.#save(model);
    this.#queue.advance();
  }

  /** Resolves once a model's spend and reservations are on disk. */
  saveAndWait(model: string): Promise<void> {
    this.#save(model);
    return this.#storage.written();
  }

  #save(model: string): void {
    const own = this.lifetime.filter(({ priceClass }) => priceClass.model === model);
    this.#storage.save(change("spend", model, own.length > 0 ? encodeRecord(own) : undefined));
  }
}
