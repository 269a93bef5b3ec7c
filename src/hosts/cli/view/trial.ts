import type { ErrorInfo } from "../../../core/data/errors.js";
import type { RunUsage } from "../../../core/data/usage.js";
import { noteListPrices } from "../prices.js";
import type { Projection } from "../projection.js";
import { differences, type StepResult } from "../results.js";
import type { RunFlags } from "../run-flags.js";
import { sideBySide } from "./side-by-side.js";
import {
  count,
  duration,
  note,
  oneLine,
  print,
  showEstimate,
  showJson,
  showUsage,
} from "./text.js";

export interface TriedCall {
  readonly id: string;
  readonly before: StepResult | undefined;
  readonly after: StepResult | undefined;
}

interface Trial {
  readonly runId: string;
  readonly tried: readonly TriedCall[];
  readonly usage: RunUsage;
  /** A trial has one of these two. */
  readonly rest?: Projection;
  readonly error?: ErrorInfo;
}

export function reportTrial(trial: Trial, flags: RunFlags & { hasCache: boolean }): void {
  const { runId, tried, usage, rest } = trial;
  const compared = tried.map((step) => ({ ...step, fields: differences(step.before, step.after) }));
  if (flags.json) print(showJson(trial));
  else for (const { id, fields } of compared) print(`${sideBySide(id, fields)}\n`);

  const old = compared.filter(({ before }) => before);
  const changed = old.filter(({ fields }) => fields.length > 0);
  const failed = tried.filter(({ after }) => after?.error);
  const facts = [
    `Tried ${count(tried.length, "model call")}`,
    usage.spent.total.requests > 0 ? ` for ${showUsage(usage.spent.total)}` : "",
    old.length > 0
      ? `: ${count(changed.length)} of ${count(old.length)} old results (on the left) would change`
      : "",
    failed.length > 0 ? `, and ${count(failed.length)} failed` : "",
    `. Nothing was saved to ${oneLine(runId)}.`,
  ];
  note(facts.join(""));
  if (rest) note(showRest(rest));
  if (tried.length === 0 && rest?.calls) {
    note("A trial starts no final step, and no call that --steps leaves out.");
  }
  if (tried.length > 0 && !flags.hasCache) {
    note("With --cache, the real run would reuse what a trial has paid for.");
  }
  noteListPrices(flags, usage.spent.total);
}

function showRest({ calls, inferred, usage, ms, concurrency }: Projection): string {
  if (calls === 0) return "No other model call is in sight.";
  return [
    `The other ${inferred > 0 ? "roughly " : ""}${count(calls, "call")} would use `,
    showEstimate(usage),
    ms === undefined ? "" : ` and take about ${duration(ms)}, ${concurrency} at a time`,
    ". Calls that depend on them come on top.",
  ].join("");
}
