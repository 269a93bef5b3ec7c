// A plan, with all that the command says about it besides.
import type { ErrorInfo } from "../../core/data/errors.js";
import type { RunEvent } from "../../core/data/events.js";
import type { Usage } from "../../core/data/usage.js";
import type { Work } from "../../core/ports/work.js";
import { checkBudget } from "../../core/spend/options.js";
import { summarize } from "../../core/spend/report.js";
import { merge } from "../../core/spend/request-group.js";
import type { Plan, PlanOptions } from "../../core/workflow/plan.js";
import { type Estimate, estimateCalls } from "./estimates.js";
import type { Workflow } from "./load/workflow.js";
import { patternsOf } from "./patterns.js";

export interface Forecast {
  readonly plan: Plan;
  readonly patternOf: (id: string) => string;
  /** The steps that would go on with an answer that they have been given. */
  readonly answered: ReadonlySet<string>;
  /** The steps that would run in place of a correction. */
  readonly overruled: ReadonlySet<string>;
  readonly cacheFailures: readonly ErrorInfo[];
  /** By id: the model calls that would run. */
  readonly estimates: ReadonlyMap<string, Estimate>;
  /** What the model calls among these steps are expected to use. */
  readonly usageOf: (ids: Iterable<string>) => Usage;
}

export async function forecast(
  workflow: Pick<Workflow, "plan">,
  options: PlanOptions,
): Promise<Forecast> {
  const works = new Map<string, Work<unknown, unknown>>();
  const answered = new Set<string>();
  const overruled = new Set<string>();
  const cacheFailures: ErrorInfo[] = [];

  function onEvent(event: RunEvent): void {
    if (event.type === "wait.answered" && event.wait.kind !== "sleep") {
      answered.add(event.wait.stepId);
    }
    if (event.type === "step.queued" && event.corrected) overruled.add(event.id);
    if (event.type === "cache.failed") cacheFailures.push(event.error);
  }

  const plan = await workflow.plan({
    ...options,
    planListener: { onEvent, onHold: ({ id }, work) => works.set(id, work) },
  });
  const patternOf = patternsOf([
    ...plan.reused,
    ...plan.run.map(({ id }) => id),
    ...plan.unreached,
  ]);
  const { prices } = checkBudget(options.budget);
  const estimates = await estimateCalls(plan, works, patternOf);

  function usageOf(ids: Iterable<string>): Usage {
    const calls = [...ids].flatMap((id) => estimates.get(id) ?? []);
    const groups = calls.map(({ priceClass, counts }) => prices.classify(priceClass, counts));
    return summarize(merge([groups]), prices);
  }
  return { plan, patternOf, answered, overruled, cacheFailures, estimates, usageOf };
}
