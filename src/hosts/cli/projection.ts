// What the rest of a run would take, going by a trial.
import { DEFAULT_CONCURRENCY } from "../../core/data/limits.js";
import type { Usage } from "../../core/data/usage.js";
import type { Forecast } from "./forecast.js";
import { groupBy } from "./patterns.js";
import type { Progress } from "./view/progress.js";

export interface Projection {
  /** The model calls that are left. */
  readonly calls: number;
  /** How many of those nobody has asked for yet, since they would follow other steps. */
  readonly inferred: number;
  readonly usage: Pick<Usage, "inputTokens" | "outputTokens" | "usd">;
  readonly ms: number | undefined;
  readonly concurrency: number;
}

/** `forecast` is that of the trial's copy. */
export function project(
  forecast: Forecast,
  progress: Progress,
  concurrency = DEFAULT_CONCURRENCY,
): Projection {
  const { plan, estimates, usageOf } = forecast;
  const known = usageOf(estimates.keys());
  const measured = plan.usage.saved.total;
  const done = Object.keys(plan.usage.saved.byStep).length;
  const seen = estimates.size + done;
  const inferred = Math.round(callsAhead(forecast, progress, seen));
  const withInferred = (field: keyof Projection["usage"]): number | null => {
    const [left, used] = [known[field], measured[field]];
    if (inferred === 0) return left;
    return left === null || used === null ? null : left + ((left + used) * inferred) / seen;
  };
  const tokens = (field: "inputTokens" | "outputTokens"): number | null => {
    const amount = withInferred(field);
    return amount && Math.round(amount);
  };

  const times = [...progress.steps.values()]
    .filter(({ kind, state }) => state === "ran" && kind === "model")
    .map(({ since, startedAt = since }) => since - startedAt);
  const meanMs = times.reduce((sum, ms) => sum + ms, 0) / times.length;
  const calls = estimates.size + inferred;
  return {
    calls,
    inferred,
    usage: {
      inputTokens: tokens("inputTokens"),
      outputTokens: tokens("outputTokens"),
      usd: withInferred("usd"),
    },
    ms: times.length > 0 ? Math.round(meanMs * Math.max(1, calls / concurrency)) : undefined,
    concurrency,
  };
}

/**
 * A trial stops the steps that lead to calls, such as those that read files. These are the calls
 * behind the steps that are left of the pattern that it ran first. `seen` counts the calls in sight.
 */
function callsAhead(
  { plan, estimates, patternOf }: Forecast,
  progress: Progress,
  seen: number,
): number {
  const { byStep } = plan.usage.saved;
  const left = groupBy(
    plan.run.map(({ id }) => id).filter((id) => !estimates.has(id)),
    patternOf,
  );
  const finished = groupBy(plan.reused, patternOf);
  // Steps are in the order in which they were asked for, so those that follow from a call come after it.
  const ran = progress.idsOf("ran");
  const firstCall = ran.findIndex((id) => Object.hasOwn(byStep, id));
  const beforeCalls = ran.slice(0, Math.max(0, firstCall));
  const pattern = beforeCalls.map(patternOf).find((it) => left.has(it));
  if (pattern === undefined) return 0;

  const callsEach = seen / (finished.get(pattern)?.length ?? 1);
  // A step that runs again may give what it gave before, and then the call behind it is reused.
  const reused = progress.idsOf("reused").filter((id) => Object.hasOwn(byStep, id));
  const mostEach = (seen - reused.length) / ran.filter((id) => patternOf(id) === pattern).length;
  return (left.get(pattern)?.length ?? 0) * Math.min(callsEach, mostEach);
}
