import { quote, UsageError } from "../../../core/data/errors.js";
import { encodeValue } from "../../../core/data/value.js";
import { defineCommand } from "../command.js";
import { toCsv } from "../csv.js";
import { chooseSteps, fieldsOf, resultsOf, type StepResult, stepsFlag } from "../results.js";
import { snapshotOf, storeFlag, withRun } from "../store.js";
import { note, oneLine, paint, print, safe, showJson } from "../view/text.js";

type Row = { readonly step: string } & StepResult;

export const command = defineCommand({
  args: ["<run>"],
  flags: {
    ...stepsFlag,
    format: {
      value: "<format>",
      help: "Print a row for each step: jsonl (the default with --steps) or csv",
    },
    ...storeFlag,
  },
  run: ([runId], { steps, format = steps === undefined ? undefined : "jsonl", ...flags }) =>
    withRun(flags, runId, async (store, { input, status }) => {
      if (format !== undefined && format !== "jsonl" && format !== "csv") {
        throw new UsageError(`--format takes jsonl or csv, but got ${quote(format)}.`);
      }
      const snapshot = await snapshotOf(store, runId);
      // With one field more it is still a snapshot, and `june import` can restore the input.
      if (format === undefined) return print(showJson({ ...snapshot, input: encodeValue(input) }));

      const results = resultsOf(snapshot);
      const rows = chooseSteps(results.keys(), steps).map((step) => ({
        step,
        ...results.get(step),
      }));
      if (format === "csv") printCsv(rows);
      else for (const row of rows) print(showJson(row, 0));
      if (status === "done") return;
      const warning = `Warning: ${runId} is ${status}, so rows may be missing or from before an edit.`;
      note(paint("yellow", oneLine(warning)));
    }),
});

function printCsv(rows: readonly Row[]): void {
  const records = rows.map((row) =>
    fieldsOf(row).set("step", row.step).set("corrected", row.corrected),
  );
  const names = new Set(records.flatMap((record) => [...record.keys()]));
  const columns = [
    "step",
    ...[...names].filter((name) => name.startsWith("result")),
    "error",
    "corrected",
  ];
  const csv = toCsv([columns, ...records.map((record) => columns.map((name) => record.get(name)))]);
  process.stdout.write(process.stdout.isTTY ? safe(csv) : csv);
}
