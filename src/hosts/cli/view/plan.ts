import { GUESSED_OUTPUT_TOKENS } from "../estimates.js";
import type { Forecast } from "../forecast.js";
import { leftBehind } from "../left-behind.js";
import { groupBy } from "../patterns.js";
import { showEdits } from "./edits.js";
import { showReason } from "./progress.js";
import { count, showEstimate, showUsage, table } from "./text.js";

/** A plan with more steps than this is shown by pattern. */
export const MAX_LISTED = 20;

type Row = readonly [action: string, id: string, detail: string];

/** `failed` is the steps that have a saved failure. */
export function planTable(
  forecast: Forecast,
  failed: ReadonlySet<string>,
  listsAll = false,
): string {
  const rows = rowsOf(forecast, failed);
  if (listsAll || rows.length <= MAX_LISTED) return table(rows);
  const { patternOf, usageOf } = forecast;
  const groups = groupBy(rows, ([action, id, detail]) =>
    JSON.stringify([action, patternOf(id), detail]),
  );
  return table(
    Array.from(groups.values(), (group) => {
      const [action, id, detail] = group[0] as Row;
      const usage = action === "run" && usageOf(group.map((row) => row[1]));
      const cost = usage && usage.requests > 0 ? showEstimate(usage) : "";
      return [
        action,
        group.length > 1 ? patternOf(id) : id,
        count(group.length, "step"),
        detail,
        cost,
      ];
    }),
  );
}

function rowsOf({ plan, answered, overruled }: Forecast, failed: ReadonlySet<string>): Row[] {
  const cached = new Set(plan.cached);
  const edited = new Map(plan.edited.map(({ id, edits }) => [id, edits]));
  function reuseOf(id: string): Row {
    if (cached.has(id)) return ["reuse", id, "cached"];
    if (failed.has(id)) return ["keep", id, "failed before"];
    const edits = edited.get(id);
    return ["reuse", id, edits ? `edited: ${showEdits(edits)}` : ""];
  }
  return [
    ...plan.reused.map(reuseOf),
    ...plan.run.map(({ id, ...why }): Row => {
      const corrected = overruled.has(id) || undefined;
      return ["run", id, answered.has(id) ? "answered" : showReason({ ...why, corrected })];
    }),
    ...plan.waiting.map(({ stepId, kind }): Row => ["wait", stepId, kind]),
    ...leftBehind(plan).map((id): Row => ["unreached", id, ""]),
  ];
}

export function planSummary({ plan, estimates, usageOf }: Forecast): string {
  const { reused, cached, run, usage } = plan;
  const guesses = [...estimates.values()].filter(({ isGuess }) => isGuess).length;
  return [
    `${count(reused.length, "step")} to reuse`,
    cached.length > 0 ? ` (${count(cached.length)} cached)` : "",
    usage.saved.total.requests > 0 ? `, saving ${showUsage(usage.saved.total)}` : "",
    `; ${count(run.length)} to run`,
    estimates.size > 0 ? `, for ${showEstimate(usageOf(estimates.keys()))}` : "",
    run.length > 0 ? ". What depends on them is decided once they have run." : ".",
    guesses > 0
      ? `\nThat guesses up to ${GUESSED_OUTPUT_TOKENS} tokens a reply for ${count(guesses, "call")}. "june run --trial 10" measures some.`
      : "",
  ].join("");
}
