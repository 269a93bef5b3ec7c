// What `june serve` and `june worker` share: a worker's flags, and the files that it serves.
import { parse } from "node:path";
import { UsageError } from "../../core/data/errors.js";
import { isNamedWorkflow, type NamedWorkflow } from "../../core/workflow/define.js";
import type { Schedule, WorkerOptions } from "../fleet/types.js";
import { withStores } from "./cache.js";
import { trackerOf } from "./code.js";
import { type FlagValues, numberFlag } from "./command.js";
import { loadModule } from "./load/module.js";
import { LIST_PRICES } from "./prices.js";
import { optionFlags, runOptionsOf } from "./run-flags.js";
import { storeFlag } from "./store.js";
import { note, oneLine } from "./view/text.js";
import { loggingEnds, workerLog } from "./view/worker-log.js";

export const workerFlags = {
  "max-runs": { value: "<n>", help: "How many runs to drive at once (default: 100)" },
  "grace-ms": {
    value: "<n>",
    help: "How long running steps get when the worker stops (default: 20000)",
  },
  "retain-ms": { value: "<n>", help: "Remove runs that ended this long ago (default: keep them)" },
  ...storeFlag,
  ...optionFlags,
} as const;

/**
 * Calls `serve` with a worker's options for these files, while their stores are open. It is to call
 * `announce` once the worker is taking runs.
 */
export async function withWorkerOptions(
  files: readonly string[],
  flags: FlagValues<typeof workerFlags>,
  serve: (options: WorkerOptions, announce: () => void) => Promise<void>,
): Promise<void> {
  const runOptions = { ...runOptionsOf(flags), code: await trackerOf(flags) };
  const limits = {
    maxRuns: numberFlag("max-runs", flags["max-runs"]),
    graceMs: numberFlag("grace-ms", flags["grace-ms"]),
    retainMs: numberFlag("retain-ms", flags["retain-ms"]),
  };
  const served = await Promise.all(files.map(servedBy));
  const workflows = [...new Set(served.flatMap((it) => it.workflows))];
  const schedules = [...new Set(served.flatMap((it) => it.schedules))];

  function announce(): void {
    note(oneLine(`Serving ${workflows.map(({ name }) => name).join(", ")}.`));
    for (const { id, cron, timezone = "UTC" } of schedules) {
      note(oneLine(`Starting ${id} at "${cron}", ${timezone} time.`));
    }
    if (flags["prices-file"] === undefined) note(LIST_PRICES);
  }

  await withStores(flags, ({ store, cache }) => {
    const log = workerLog();
    const optionsFor: WorkerOptions["runOptions"] = ({ runId }) => ({
      ...runOptions,
      cache,
      onEvent: (event) => log(runId, event),
    });
    const options = { ...limits, workflows, schedules, runOptions: optionsFor };
    return serve({ ...options, store: loggingEnds(store) }, announce);
  });
}

/** A file's named workflows, its default export under the file's name, and its `schedules`. */
async function servedBy(
  file: string,
): Promise<{ workflows: NamedWorkflow[]; schedules: readonly Schedule[] }> {
  const exported = await loadModule(file);
  const schedules = areSchedules(exported.schedules) ? exported.schedules : [];
  const workflows: NamedWorkflow[] = Object.values(exported).filter(isNamedWorkflow);
  if (exported.default !== undefined && !isNamedWorkflow(exported.default)) {
    const { defineWorkflow } = await import("../../react/define-workflow.js");
    workflows.push(defineWorkflow(parse(file).name, exported.default as never));
  }
  if (workflows.length + schedules.length > 0) return { workflows, schedules };
  throw new UsageError(
    `${file} exports no workflow. Give it a default export, or export a defineWorkflow(name, ...).`,
  );
}

/** A file may export other things by that name. */
function areSchedules(it: unknown): it is Schedule[] {
  return Array.isArray(it) && it.some((each) => "workflow" in Object(each));
}
