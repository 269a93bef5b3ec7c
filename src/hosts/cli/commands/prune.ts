import { quote, UsageError } from "../../../core/data/errors.js";
import { defineCommand } from "../command.js";
import { storedJob } from "../job.js";
import { leftBehind } from "../left-behind.js";
import { loadWorkflow } from "../load/workflow.js";
import { snapshotOf, storeFlag, withRun } from "../store.js";
import { redirectConsole } from "../view/console.js";
import { count, note, oneLine, print } from "../view/text.js";

export const command = defineCommand({
  args: ["<run>"],
  flags: { "dry-run": { help: "List the steps, and forget none" }, ...storeFlag },
  run: ([runId], flags) =>
    withRun(flags, runId, async (store, run) => {
      redirectConsole(note);
      const workflow = await loadWorkflow(storedJob(run));
      const plan = await workflow.plan({ store, runId });
      // A plan cannot see below a step that has yet to run, and would take paid work there for unreached.
      if (run.status !== "done" || plan.run.length > 0 || plan.waiting.length > 0) {
        throw new UsageError(
          `Run ${quote(runId)} has work left, so it may still reach any of its steps. ` +
            'Finish it with "june resume", then prune it.',
        );
      }
      const { steps } = await snapshotOf(store, runId);
      // A final step that came back would repeat its effect.
      const ids = leftBehind(plan).filter((id) => !steps[id]?.final);
      if (!flags["dry-run"]) await store.drop(runId, ids);
      for (const id of ids) print(oneLine(id));
      note(`${flags["dry-run"] ? "Would drop" : "Dropped"} ${count(ids.length, "step")}.`);
    }),
});
