import type { Evaluation } from "../../../kits/train/evaluation.js";
import { preview } from "./preview.js";
import { count, table } from "./text.js";

const MAX_ROWS = 10;

/** What a `ThresholdError` holds. It is known by its name, so that no run loads the kit for this. */
export function evaluationOf(error: unknown): Evaluation | undefined {
  const { name, evaluation } = Object(error) as { name?: unknown; evaluation?: Evaluation };
  return name === "ThresholdError" && Array.isArray(evaluation?.rows) ? evaluation : undefined;
}

export function showWorstRows({ rows }: Evaluation): string {
  const worst = rows.toSorted((a, b) => (a.score ?? 0) - (b.score ?? 0)).slice(0, MAX_ROWS);
  const cells = worst.map(({ id, score, feedback }) => [
    `  ${id}`,
    score?.toFixed(2) ?? "unscored",
    preview(feedback.join(" ")),
  ]);
  return `The lowest of ${count(rows.length, "row")}, all of which --json has:\n${table(cells)}`;
}
