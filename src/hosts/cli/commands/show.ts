import { quote, UsageError } from "../../../core/data/errors.js";
import type { SavedFailure } from "../../../core/data/failure.js";
import { rowsToSnapshot, type Snapshot } from "../../../core/data/snapshot.js";
import { decodeValue } from "../../../core/data/value.js";
import type { RunSummary, Store } from "../../../core/ports/store.js";
import { commandLine, defineCommand, jsonFlag } from "../command.js";
import { fatalFailures } from "../fatal-failures.js";
import { chooseSteps, failuresOf, readFailures, resultsOf } from "../results.js";
import { snapshotOf, storeFlag, storeWords, withRun } from "../store.js";
import { countFailures, showFailure } from "../view/failures.js";
import { preview } from "../view/preview.js";
import { count, moment, note, oneLine, print, showResult, table, showJson } from "../view/text.js";
import { explainWait } from "../view/waits.js";

export const command = defineCommand({
  args: ["<run>", "[step]"],
  flags: {
    failed: { help: "Show the failures in full, with their causes and raw replies" },
    ...storeFlag,
    ...jsonFlag,
  },
  run: ([runId, stepId], flags) =>
    withRun(flags, runId, async (store, run) => {
      if (flags.failed) return showFailed(store, run, stepId, flags.json);
      if (stepId !== undefined) return showStep(store, runId, stepId, flags.json);
      const snapshot = await snapshotOf(store, runId);
      const failures = await allFailures(store, run);
      if (flags.json) {
        const steps = Object.entries(snapshot.steps).map(
          ([id, it]) => [id, decodeValue(it)] as const,
        );
        return print(
          showJson({
            ...run,
            steps: Object.fromEntries(steps),
            failed: Object.fromEntries(failures),
          }),
        );
      }
      const inFull = oneLine(commandLine("show", runId, "--failed", ...storeWords(flags)));
      const failed =
        failures.size > 0 ? [`${countFailures(failures)}\nSee them with: ${inFull}`] : [];
      const waits = run.waiting.map((wait) => explainWait(wait, runId, flags));
      print([facts(run), previews(snapshot), ...failed, ...waits].join("\n\n"));
    }),
});

async function showStep(store: Store, runId: string, id: string, asJson = false): Promise<void> {
  const rows = await Promise.all([
    store.rows(runId, "steps", [id]),
    store.rows(runId, "pauses", [id]),
  ]);
  const snapshot = rowsToSnapshot("", rows.flat());
  const [entry] = Object.values(snapshot.steps);
  const failure = failuresOf(snapshot).get(id);
  if (failure) note(showFailure(id, failure));
  if (entry === undefined) {
    throw new UsageError(`Run ${quote(runId)} has no finished step ${quote(id)}.`);
  }
  if (failure) note("\nThis is its result from before that failure:");
  print((asJson ? showJson : showResult)(decodeValue(entry)));
}

async function showFailed(
  store: Store,
  run: RunSummary,
  pattern: string | undefined,
  asJson = false,
): Promise<void> {
  const { error } = run;
  const all = await allFailures(store, run);
  const failures = new Map(
    chooseSteps(all.keys(), pattern).map((id) => [id, all.get(id) as SavedFailure]),
  );
  if (asJson) return print(showJson({ error, failed: Object.fromEntries(failures) }));
  for (const [id, failure] of failures) print(`${showFailure(id, failure)}\n`);
  if (error) print(`${showFailure("The run ended with:", error)}\n`);
  note(failures.size > 0 ? countFailures(failures) : "The run has saved no step's failure.");
}

async function allFailures(store: Store, run: RunSummary): Promise<Map<string, SavedFailure>> {
  return new Map([...(await fatalFailures(store, run)), ...(await readFailures(store, run.runId))]);
}

function facts({ runId, status, input, error, createdAt, updatedAt }: RunSummary): string {
  return table([
    ["run", runId],
    ["status", status],
    ...(error ? [["error", `${error.name}: ${error.message}`]] : []),
    ...(input === undefined ? [] : [["input", showJson(input, 0)]]),
    ["created", moment(createdAt)],
    ["updated", moment(updatedAt)],
  ]);
}

function previews(snapshot: Snapshot): string {
  const rows = [...resultsOf(snapshot)]
    .filter(([, { error }]) => !error)
    .map(([id, { result, corrected }]) => [
      `  ${id}`,
      preview(result),
      corrected ? "(corrected)" : "",
    ]);
  return `${count(rows.length, "finished step")}\n${table(rows)}`.trimEnd();
}
