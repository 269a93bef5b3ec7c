import { cutShortByBudget } from "../data/limits.js";
import { unlessAborted } from "../data/promises.js";
import type { Clock } from "../ports/clock.js";
import type { MeteredAttempt, ModelRequest, Permit, UsageReport } from "../ports/meter.js";
import { checkPriced, exceeded } from "./budget-policy.js";
import { charged, countsOf } from "./counts.js";
import { modelName } from "./model-name.js";
import { type CheckedBudget, isLimited } from "./options.js";
import { RateLimiter, type RateReservation } from "./rate-limiter.js";
import { fitToLimit, weightOf } from "./rate-policy.js";
import { type RequestEstimate, estimateOf, expected } from "./request-estimate.js";
import type { RunSpend, BudgetReservation } from "./run-spend.js";
import type { StepSpend } from "./step-spend.js";

/** A request that has passed the limits, and what it holds of them. */
interface Admitted {
  readonly model: string;
  readonly estimate: () => RequestEstimate;
  readonly rateReservation: RateReservation | undefined;
  readonly budgetReservation: BudgetReservation | undefined;
}

/**
 * Takes each request of a run through its limits: first the rate, without a slot, since that wait
 * is long; then the budget, so that none of it is held meanwhile.
 */
export class PermitIssuer {
  readonly #budget: CheckedBudget;
  readonly #limiter: RateLimiter;
  readonly #runSpend: RunSpend;
  readonly #clock: Clock;

  constructor(budget: CheckedBudget, limiter: RateLimiter, runSpend: RunSpend, clock: Clock) {
    this.#budget = budget;
    this.#limiter = limiter;
    this.#runSpend = runSpend;
    this.#clock = clock;
  }

  async admit(attempt: MeteredAttempt, request: ModelRequest, step: StepSpend): Promise<Permit> {
    const { id, signal } = attempt;
    signal.throwIfAborted();
    const budget = this.#budget;
    const model = modelName(request);
    const rateWindow = RateLimiter.windowFor(this.#limiter, model);
    const budgeted = isLimited(budget);
    let known: RequestEstimate | undefined;
    // Estimating the input takes a pass over the prompt, so it is put off until it is needed.
    const estimate = (): RequestEstimate =>
      (known ??= fitToLimit(rateWindow?.limit ?? {}, estimateOf(id, request, budget)));

    if (budgeted) checkPriced(budget, this.#runSpend.ended, estimate());
    const rateReservation = rateWindow?.reserve(
      weightOf(rateWindow.limit, estimate),
      step.hasPaid,
      this.#clock,
    );
    let budgetReservation: BudgetReservation | undefined;
    try {
      if (rateReservation?.served) {
        await unlessAborted(signal, attempt.withoutSlot(rateReservation.served));
      }
      if (budgeted) {
        budgetReservation = this.#runSpend.reserve(budget, estimate(), step.hasPaid);
        if (budgetReservation.served) await unlessAborted(signal, budgetReservation.served);
        if (budgetReservation.cap() === undefined) await this.#halt(attempt, estimate());
        await unlessAborted(signal, this.#runSpend.saveAndWait(model));
      }
      signal.throwIfAborted();
    } catch (error) {
      rateReservation?.cancel();
      budgetReservation?.cancel();
      throw error;
    }
    rateReservation?.start();
    const admitted = { model, estimate, rateReservation, budgetReservation };
    return this.#permit(attempt, request, step, admitted);
  }

  #permit(
    attempt: MeteredAttempt,
    request: ModelRequest,
    step: StepSpend,
    { model, estimate, rateReservation, budgetReservation }: Admitted,
  ): Permit {
    const priceClass = { model, ...request.terms };
    const cap = budgetReservation?.cap() ?? request.maxOutputTokens;
    const allowed = cap === undefined ? 0 : cap + (request.extraOutputTokens ?? 0);
    const settleStep = step.sent(priceClass, () => settle({}));
    let open = true;
    const settle = (report: UsageReport): void => {
      if (!open) return;
      open = false;
      const counts = countsOf(report, () => expected(estimate(), cap));
      const used = this.#budget.prices.classify({ ...priceClass, ...report.terms }, counts);
      const { inputTokens, outputTokens } = charged(counts);
      // Some providers count all the output that was allowed against the rate, however short the reply.
      rateReservation?.end(inputTokens + Math.max(outputTokens, allowed));
      settleStep(used);
      if (budgetReservation) budgetReservation.settle(used);
      else this.#runSpend.record(model, used);
    };
    if (cap === request.maxOutputTokens) return { maxOutputTokens: cap, settle };
    const cutShort = (): Promise<never> =>
      cap === estimate().cap
        ? Promise.reject(cutShortByBudget(attempt.id, cap))
        : this.#halt(attempt, estimate());
    return { maxOutputTokens: cap, settle, cutShort };
  }

  /** Only the abort ends this wait. A rejection before it would fail the step, for a Catch to see. */
  #halt(attempt: MeteredAttempt, estimate: RequestEstimate): Promise<never> {
    attempt.halt(exceeded(this.#budget, this.#runSpend.ended, estimate));
    return unlessAborted(attempt.signal, new Promise<never>(() => {}));
  }
}
