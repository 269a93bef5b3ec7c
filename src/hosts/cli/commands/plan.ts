import { withStores } from "../cache.js";
import { trackerOf } from "../code.js";
import { commandLine, defineCommand, flagWords, jsonFlag } from "../command.js";
import { type Forecast, forecast } from "../forecast.js";
import { jobFlags, jobOf } from "../job.js";
import { loadWorkflow } from "../load/workflow.js";
import { groupBy } from "../patterns.js";
import { noteListPrices } from "../prices.js";
import { readFailures } from "../results.js";
import { optionFlags, optionWords, runOptionsOf } from "../run-flags.js";
import { storeWords } from "../store.js";
import { warningOfCache } from "../view/cache-warning.js";
import { redirectConsole } from "../view/console.js";
import { noteEdits } from "../view/edits.js";
import { warningOfTools } from "../view/hints.js";
import { MAX_LISTED, planSummary, planTable } from "../view/plan.js";
import { count, note, oneLine, paint, print, showJson } from "../view/text.js";

export const command = defineCommand({
  args: ["<file>"],
  flags: {
    ...jobFlags,
    ...optionFlags,
    all: { help: `List every step, though there are over ${MAX_LISTED}` },
    ...jsonFlag,
  },
  async run([file], flags) {
    const { job, runId } = jobOf(file, flags);
    const { budget, keepFailures } = runOptionsOf(flags);
    const options = { runId, budget, keepFailures, code: await trackerOf(flags) };
    redirectConsole(note);
    const workflow = await loadWorkflow(job);
    const [ahead, failures] = await withStores(flags, (stores) =>
      Promise.all([
        forecast(workflow, { ...options, ...stores }),
        readFailures(stores.store, runId),
      ]),
    );
    const { plan, cacheFailures, estimates, usageOf } = ahead;
    if (flags.json) print(showJson({ runId, ...plan, ...extrasOf(ahead) }));
    else {
      const steps = planTable(ahead, new Set(failures.keys()), flags.all);
      if (steps !== "") print(steps);
      note(`${oneLine(runId)}: ${planSummary(ahead)}`);
    }
    if (cacheFailures[0]) note(warningOfCache(cacheFailures[0]));
    noteTools(ahead);
    const { props, "props-file": propsFile, "run-id": named } = flags;
    const which = flagWords({ props, "props-file": propsFile, "run-id": named });
    const command = commandLine("run", file, ...which, ...storeWords(flags), ...optionWords(flags));
    noteEdits(plan.edited, { runId, flags, command });
    noteListPrices(flags, plan.usage.saved.total, usageOf(estimates.keys()));
  },
});

function extrasOf({ answered, cacheFailures, estimates, patternOf, usageOf }: Forecast): object {
  const ids = [...estimates.keys()];
  const byPattern = Array.from(
    groupBy(ids, patternOf),
    ([pattern, group]) => [pattern, usageOf(group)] as const,
  );
  const guessed = ids.filter((id) => estimates.get(id)?.isGuess);
  const expected = { total: usageOf(ids), byPattern: Object.fromEntries(byPattern), guessed };
  return { expected, answered: [...answered], cacheFailures };
}

function noteTools({ plan, patternOf }: Forecast): void {
  const repeating = plan.run.filter(({ tools }) => tools?.length);
  for (const steps of groupBy(repeating, ({ id }) => patternOf(id)).values()) {
    const others = steps.length > 1 ? ` (like ${count(steps.length - 1, "other step")})` : "";
    const tools = [...new Set(steps.flatMap((step) => step.tools ?? []))];
    note(paint("yellow", warningOfTools({ id: steps[0]?.id + others, tools }) ?? ""));
  }
}
