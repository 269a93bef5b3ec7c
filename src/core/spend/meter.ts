import type { RunUsage, Usage } from "../data/usage.js";
import type { Json } from "../data/value.js";
import type { Clock } from "../ports/clock.js";
import type { Meter } from "../ports/meter.js";
import { reserveBatch, settleBatch } from "./batch-spend.js";
import { decodeSpend, decodeStepUsage, encodeStepUsage } from "./format.js";
import { modelName } from "./model-name.js";
import { checkBudget, type Budget, type RateLimits } from "./options.js";
import { PermitIssuer } from "./permit-issuer.js";
import { RateLimiter } from "./rate-limiter.js";
import { breakDown, summarize } from "./report.js";
import { divideGroups, NO_GROUPS, merge, type RequestGroups } from "./request-group.js";
import { RunSpend, type SpendStorage } from "./run-spend.js";
import { ScopeTotals } from "./scope-totals.js";
import { StepSpend } from "./step-spend.js";

/** The options of a run that limit its model calls. */
export interface SpendOptions {
  /** The most that the run may spend. Beyond it, the run rejects with `BudgetExceededError`. */
  readonly budget?: Budget;
  /** Limits by model for this run alone or, from `sharedRateLimits`, for several together. */
  readonly rateLimits?: RateLimits | RateLimiter;
}

/** What the runtime offers to the meter of its run. */
export interface MeterHost extends Clock, SpendStorage {
  /** The `spend` table as the run found it, by id, as JSON text. */
  readonly saved: ReadonlyMap<string, string>;
}

/** Makes the meter of one run. Throws a `UsageError` if the options are wrong. */
export function createMeter(options: SpendOptions, host: MeterHost): Meter {
  const budget = checkBudget(options.budget);
  const { prices } = budget;
  const limiter = limiterOf(options);
  const runSpend = new RunSpend(decodeSpend(host.saved), host);
  const issuer = new PermitIssuer(budget, limiter, runSpend, host);
  const steps = new Map<string, StepSpend>();
  const found = new Map<string, Json | undefined>();
  const saved = new Map<string, RequestGroups>();
  /** Most runs never ask for these. */
  let totals: ScopeTotals | undefined;

  function spendOf(id: string): StepSpend {
    const step = steps.get(id) ?? new StepSpend(() => totals?.noteChange(id));
    steps.set(id, step);
    return step;
  }

  function spent(): Map<string, RequestGroups> {
    const all = Array.from(steps, ([id, step]) => [id, step.spent] as const);
    return new Map(all.filter(([, groups]) => groups.length > 0));
  }

  return {
    started(id, carried) {
      if (carried === undefined) steps.get(id)?.begin(NO_GROUPS);
      else spendOf(id).begin(decodeStepUsage(carried));
    },
    admit: (attempt, request) => issuer.admit(attempt, request, spendOf(attempt.id)),
    tokensPerMinute: (model) =>
      RateLimiter.windowFor(limiter, modelName(model))?.limit.tokensPerMinute ?? Infinity,
    attribute: (id, usage) => spendOf(id).add(decodeStepUsage(usage)),
    divide(id, among) {
      const shares = divideGroups(
        steps.get(id)?.spent ?? NO_GROUPS,
        among.map(({ weight }) => weight),
      );
      steps.delete(id);
      totals?.noteChange(id);
      for (const [at, each] of among.entries()) spendOf(each.id).add(shares[at] as RequestGroups);
    },
    reserveBatch: (requests) => reserveBatch(budget, runSpend, requests),
    settleBatch: (reserved) => settleBatch(budget, runSpend, reserved),
    stopped: (id) => steps.get(id)?.abandon(),
    finished(id) {
      const step = steps.get(id);
      return step?.hasPaid ? encodeStepUsage(step.attempt) : undefined;
    },
    found: (id, usage) => void found.set(id, usage),
    reused(id) {
      const usage = found.get(id);
      found.delete(id);
      if (usage === undefined) return;
      saved.set(id, decodeStepUsage(usage));
      totals?.noteChange(id);
    },
    usage: () => ({
      spent: breakDown(spent(), prices),
      saved: breakDown(saved, prices),
      lifetime: summarize(runSpend.lifetime, prices),
    }),
    usageOf(id) {
      const groups = steps.get(id)?.spent ?? saved.get(id);
      return groups?.length ? summarize(groups, prices) : undefined;
    },
    usageUnder(prefix) {
      totals ??= new ScopeTotals([...saved.keys(), ...steps.keys()], (id) =>
        merge([saved.get(id) ?? NO_GROUPS, steps.get(id)?.spent ?? NO_GROUPS]),
      );
      return summarize(totals.under(prefix), prices);
    },
    forecast(previousUsages) {
      const known = new Map<string, RequestGroups>();
      const unknown: string[] = [];
      for (const [id, usage] of previousUsages) {
        if (usage === undefined) unknown.push(id);
        else known.set(id, decodeStepUsage(usage));
      }
      const estimate = breakDown(known, prices, unknown.length > 0);
      return { saved: breakDown(saved, prices), estimate, unknown };
    },
  };
}

/** Throws what {@link createMeter} would, so that bad limits are refused before a run is touched. */
export function checkSpend(options: SpendOptions, saved: MeterHost["saved"]): void {
  checkBudget(options.budget);
  limiterOf(options);
  decodeSpend(saved);
}

/** The usage of a run that is not open yet. */
export function noUsage(): RunUsage {
  const nothing = (): Usage => ({ requests: 0, inputTokens: 0, outputTokens: 0, usd: 0 });
  return {
    spent: { total: nothing(), byModel: {}, byStep: {} },
    saved: { total: nothing(), byModel: {}, byStep: {} },
    lifetime: nothing(),
  };
}

function limiterOf({ rateLimits = {} }: SpendOptions): RateLimiter {
  return rateLimits instanceof RateLimiter ? rateLimits : new RateLimiter(rateLimits);
}
