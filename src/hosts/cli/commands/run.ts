import { UsageError } from "../../../core/data/errors.js";
import { checkCount } from "../../../core/data/limits.js";
import { defineCommand, numberFlag } from "../command.js";
import { jobFlags, jobOf } from "../job.js";
import { runFlags } from "../run-flags.js";

export const command = defineCommand({
  args: ["<file>"],
  flags: {
    ...jobFlags,
    fresh: { help: "Delete what the run has saved, and ask again: also what the cache holds" },
    watch: { help: "After each save, run again what changed" },
    trial: {
      value: "<n>",
      help: "Try n of the model calls on a copy of the run, and project the rest",
    },
    steps: { value: "<pattern>", help: "With --trial, try only calls whose ids match" },
    ...runFlags,
  },
  async run([file], { watch, ...flags }) {
    const { job, runId } = jobOf(file, flags);
    const calls = numberFlag("trial", flags.trial);
    checkCount(calls, "--trial");
    if (flags.steps !== undefined && calls === undefined) {
      throw new UsageError("--steps chooses the calls of a trial. Add --trial, as in --trial 10.");
    }
    if (watch) return (await import("../watch.js")).watch(job.file, flags);
    if (calls) {
      return (await import("../trial.js")).trial(
        job,
        runId,
        { calls, pattern: flags.steps ?? "*" },
        flags,
      );
    }
    return (await import("../drive.js")).drive(job, runId, flags);
  },
});
