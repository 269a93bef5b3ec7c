import { errorInfo } from "../../../core/data/errors.js";
import type { RunUsage } from "../../../core/data/usage.js";
import type { Outcome } from "../../../core/runtime/outcome.js";
import { commandLine, EXIT, type ExitCode } from "../command.js";
import { noteListPrices } from "../prices.js";
import { resumeCommand } from "../resume-command.js";
import type { RunFlags } from "../run-flags.js";
import { type StoreFlag, storeWords } from "../store.js";
import { noteEdits } from "./edits.js";
import { reportError } from "./error.js";
import { evaluationOf, showWorstRows } from "./evaluation.js";
import { hintForDone, hintForNewProps } from "./hints.js";
import { largerBudget } from "./larger-budget.js";
import type { Progress } from "./progress.js";
import { count, note, oneLine, paint, print, showResult, showJson } from "./text.js";
import { explainWait } from "./waits.js";

const MAX_RESULTS_ON_SCREEN = 10;
const MAX_WAITS_SHOWN = 5;

interface Report {
  readonly progress: Progress;
  readonly flags: RunFlags & StoreFlag;
  /** Whether the stored run last had other props. */
  readonly hasNewProps: boolean;
}

/** Says how a run that resolved has ended, and what to do next. */
export function reportOutcome(report: Report, outcome: Outcome, wasStopped: boolean): ExitCode {
  const { progress, flags } = report;
  const { runId } = progress;
  const { status, value, steps, failed, waiting, usage } = outcome;
  const ending = status === "waiting" && wasStopped ? "stopped" : status;
  noteSummary(report, ending, usage);
  noteFailures(report, Object.keys(failed).length);
  const hints = [
    status === "done" && hintForDone(progress, outcome),
    report.hasNewProps && hintForNewProps(progress, outcome),
  ];
  for (const hint of hints) if (hint) note(paint("yellow", hint));
  reportEdits(report);

  if (flags.json) {
    const ids = {
      ran: progress.idsOf("ran"),
      reused: progress.idsOf("reused", "cached"),
      cached: progress.idsOf("cached"),
      edited: progress.edited,
    };
    print(showJson({ runId, status, value, ...ids, failed, waiting, usage, steps }));
  } else if (status === "done") {
    printResult(report, outcome);
  }
  if (status !== "done") {
    for (const wait of waiting.slice(0, MAX_WAITS_SHOWN)) note(explainWait(wait, runId, flags));
    if (waiting.length > MAX_WAITS_SHOWN) noteRest(report, count(waiting.length, "wait"));
    note(howToResume(report));
  }
  return EXIT[ending];
}

export function reportFailure(report: Report, error: unknown, usage: RunUsage): ExitCode {
  const { progress, flags } = report;
  const stepId = progress.stepThatThrew(error);
  const replayed = stepId === undefined ? undefined : progress.steps.get(stepId)?.isKept;
  const evaluation = evaluationOf(error);
  const caught = [...progress.failures].filter(([id]) => id !== stepId);
  noteSummary(report, "failed", usage);
  reportEdits(report);
  if (flags.json) {
    print(
      showJson({
        runId: progress.runId,
        status: "failed",
        stepId,
        replayed,
        error: errorInfo(error),
        failed: caught.length > 0 ? Object.fromEntries(caught) : undefined,
        evaluation,
        edited: progress.edited.length > 0 ? progress.edited : undefined,
        usage,
      }),
    );
  }
  const code = reportError(error, stepId);
  if (evaluation) note(`\n${showWorstRows(evaluation)}`);
  const larger = largerBudget(flags, error);
  if (larger) {
    const command = resumeCommand(progress.runId, { ...flags, ...larger });
    note(`\n${oneLine(`To go on with a larger budget: ${command}`)}`);
  } else if (stepId !== undefined && replayed) {
    note(`\n${howToTryAgain(report, stepId)}\n${howToResume(report)}`);
  } else if (progress.hasResults) {
    note(`\nFinished steps are saved. ${howToResume(report)}`);
  }
  return code;
}

function noteSummary(
  { progress, flags }: Report,
  ending: Parameters<Progress["summary"]>[0],
  usage: RunUsage,
): void {
  if (flags.quiet) return;
  note(progress.summary(ending, usage));
  noteListPrices(flags, usage.spent.total, usage.saved.total);
}

function noteFailures({ progress, flags }: Report, amount: number): void {
  if (amount === 0) return;
  const show = commandLine("show", progress.runId, "--failed", ...storeWords(flags));
  note(paint("yellow", oneLine(`${count(amount, "step")} failed. See why with: ${show}`)));
}

function reportEdits({ progress: { runId, edited }, flags }: Report): void {
  noteEdits(edited, { runId, flags, command: resumeCommand(runId, flags) });
}

/** Prints a finished run's value or, if it has none, the results of its steps. */
function printResult(report: Report, { value, steps }: Outcome): void {
  if (process.stdout.isTTY && !report.flags.quiet) note("");
  if (value !== undefined) return print(showResult(value));
  const results = Object.entries(steps).filter(([, result]) => result != null);
  const shown = process.stdout.isTTY ? results.slice(-MAX_RESULTS_ON_SCREEN) : results;
  for (const [id, result] of shown) print(`${oneLine(id)}: ${showResult(result)}`);
  if (shown.length < results.length) noteRest(report, count(results.length, "result"));
}

function noteRest({ progress, flags }: Report, all: string): void {
  note(
    oneLine(`See all ${all} with: ${commandLine("show", progress.runId, ...storeWords(flags))}`),
  );
}

function howToTryAgain({ progress, flags }: Report, stepId: string): string {
  const drop = commandLine("drop", progress.runId, stepId, ...storeWords(flags));
  return oneLine(`This failure is kept from an earlier start. To try the step again: ${drop}`);
}

function howToResume({ progress, flags }: Report): string {
  return oneLine(`Go on with: ${resumeCommand(progress.runId, flags)}`);
}
