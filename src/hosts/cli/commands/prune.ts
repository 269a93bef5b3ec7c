import { quote, UsageError } from "../../../core/data/errors.js";
import type { Plan } from "../../../core/workflow/plan.js";
import { commandLine, defineCommand, flagWords } from "../command.js";
import { storedJob } from "../job.js";
import { leftBehind } from "../left-behind.js";
import { loadWorkflow } from "../load/workflow.js";
import { keepFailuresFlag } from "../run-flags.js";
import { snapshotOf, storeFlag, storeWords, withRun } from "../store.js";
import { redirectConsole } from "../view/console.js";
import { showReason } from "../view/progress.js";
import { count, note, oneLine, print } from "../view/text.js";

export const command = defineCommand({
  args: ["<run>"],
  flags: {
    "dry-run": { help: "List the steps, and forget none" },
    ...keepFailuresFlag,
    ...storeFlag,
  },
  run: ([runId], flags) =>
    withRun(flags, runId, async (store, run) => {
      const { "dry-run": isDry, "keep-failures": keepFailures } = flags;
      redirectConsole(note);
      const workflow = await loadWorkflow(storedJob(run));
      const plan = await workflow.plan({ store, runId, keepFailures });
      // A plan cannot see below a step that has yet to run, and would take paid work there for unreached.
      if (run.status !== "done" || plan.run.length > 0 || plan.waiting.length > 0) {
        const words = flagWords({ "keep-failures": true, "dry-run": isDry });
        const keeping = commandLine("prune", runId, ...words, ...storeWords(flags));
        throw workLeft(runId, plan, run.status === "done" ? keeping : undefined);
      }
      const { steps } = await snapshotOf(store, runId);
      // A final step that came back would repeat its effect.
      const ids = leftBehind(plan).filter((id) => !steps[id]?.final);
      if (!isDry) await store.prune(runId, ids);
      for (const id of ids) print(oneLine(id));
      note(`${isDry ? "Would drop" : "Dropped"} ${count(ids.length, "step")}.`);
    }),
});

/** `keeping` is the line that prunes the run with its failures kept, if it can be. */
function workLeft(runId: string, { run }: Plan, keeping: string | undefined): UsageError {
  const unfailed = run.find(({ reason }) => reason !== "failed");
  const step = unfailed ?? run[0];
  const example = step ? `, such as ${quote(step.id)} (${showReason(step)})` : "";
  const shortcut =
    keeping && step && !unfailed
      ? `\nOr prune it as it is, with those steps failed: ${keeping}`
      : "";
  return new UsageError(
    `Run ${quote(runId)} has work left${example}, so it may still reach any of its steps. ` +
      `Finish it with "june resume", then prune it.${shortcut}`,
  );
}
