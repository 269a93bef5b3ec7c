import type { ReactElement } from "react";
import {
  type Observer,
  type Outcome,
  type RunHandle,
  type RunOptions,
  type Snapshot,
  UsageError,
  workflow,
  type WorkflowFunction,
} from "../../core/index.js";
import { differencesIn, type Ending, type ResumeProblem } from "./differences.js";
import { repeatsIn, type ResumeRepeat } from "./repeats.js";
import { RunLog } from "./run-log.js";
import { show } from "./show.js";
import { StepNames } from "./step-ids.js";

/** The options for each run. The check makes its own snapshots, and uses no store and no cache. */
export type CheckResumeOptions = Omit<
  RunOptions,
  "snapshot" | "store" | "runId" | "input" | "takeover" | "cache"
> & {
  /** The tools, by name, and the steps, by id, that must not run twice. A repeat of one is a problem. */
  readonly effects?: readonly string[];
};

/** What {@link checkResume} found. */
export interface ResumeReport<T = unknown> {
  /** The outcome of the undisturbed run. */
  readonly outcome: Outcome<T>;
  /** The steps after which the workflow was interrupted and resumed. */
  readonly interruptedAfter: readonly string[];
  /** Each problem once, at the first interruption that showed it. Empty if all is well. */
  readonly problems: readonly ResumeProblem[];
  /** Each step or tool that a resume ran again, once for each cause, whether or not that matters. */
  readonly repeats: readonly ResumeRepeat[];
}

type Start<T> = (options: RunOptions) => RunHandle<T>;

/** A place at which the undisturbed run might have stopped. */
interface Cut {
  readonly id: string;
  readonly after: keyof typeof PLACES;
  /** The snapshot, as JSON. */
  readonly text: string;
  readonly deedCount: number;
  readonly survived: readonly string[];
}

const PLACES = { step: "after", tools: "after the tools of", wait: "while waiting for" } as const;

/**
 * Runs a workflow, then resumes it as if its process had died after each finished step in turn, and
 * after each round of tool calls. Steps run many times, and must give the same result each time. If
 * the undisturbed run fails, this rejects with its error.
 */
export async function checkResume<T = unknown>(
  subject: ReactElement | WorkflowFunction<T>,
  { effects = [], ...given }: CheckResumeOptions = {},
): Promise<ResumeReport<T>> {
  // A cache would answer for a step that a resume runs again, and so hide it.
  const options = { ...given, cache: false as const };
  const start = await starterOf(subject);
  const { outcome, log, cuts } = await runUndisturbed(start, options);
  if (cuts.length === 0) {
    throw new UsageError("The workflow finished no step, so checkResume has nothing to check.");
  }
  checkEffects(effects, log);

  const problems = new Map<string, ResumeProblem>();
  const repeats = new Map<string, ResumeRepeat>();
  const afterSteps = cuts.filter(({ after }) => after === "step");
  for (const cut of [...afterSteps, ...cuts.filter(({ after }) => after !== "step")]) {
    const snapshot = JSON.parse(cut.text) as Snapshot;
    const resumed = new RunLog(log.names);
    const ending = await resume(start, observed({ ...options, snapshot }, resumed.observer()));
    // A tool that only reads may give another result when its call starts over, and that is no fault.
    const findings = cut.after === "step" ? differencesIn(resumed, ending, snapshot, outcome) : [];
    for (const it of findings) keepFirst(problems, [it.kind, it.id], placed(it, cut));
    const moment = { snapshot, deeds: log.deeds.slice(0, cut.deedCount), survived: cut.survived };
    for (const it of repeatsIn(resumed, moment, log)) {
      keepFirst(repeats, [it.cause, it.id, it.tool], placed(it, cut));
    }
  }
  const repeatedEffects = [...repeats.values()]
    .filter(({ id, tool }) => effects.some((name) => name === id || name === tool))
    .map(({ id, after, message }) => ({ kind: "repeated" as const, id, after, message }));
  // Of two problems that say the same, this one also names the fix.
  for (const { kind, id } of repeatedEffects) problems.delete(JSON.stringify([kind, id]));
  return {
    outcome,
    interruptedAfter: afterSteps.map(({ id }) => id),
    problems: [...problems.values(), ...repeatedEffects],
    repeats: [...repeats.values()],
  };
}

/** React is loaded only for an element, so that a project without it can check its functions. */
async function starterOf<T>(subject: ReactElement | WorkflowFunction<T>): Promise<Start<T>> {
  if (typeof subject === "function") return (options) => workflow(subject, options);
  const { run } = await import("../../index.js");
  return (options) => run<T>(subject, options);
}

async function runUndisturbed<T>(
  start: Start<T>,
  options: RunOptions,
): Promise<{ outcome: Outcome<T>; log: RunLog; cuts: Cut[] }> {
  const log = new RunLog(new StepNames());
  const cuts: Cut[] = [];
  function cut(id: string, after: Cut["after"]): void {
    const text = JSON.stringify(handle.snapshot());
    cuts.push({ id, after, text, deedCount: log.deeds.length, survived: [...log.survived] });
  }
  const handle = start(observed(options, log.observer(cut)));
  const outcome = await handle;
  // What followed a failure may be a wait, which finishes no step.
  const [wait] = outcome.waiting;
  if (wait && log.survived.size > 0) cut(wait.stepId, "wait");
  return { outcome, log, cuts };
}

function observed(options: RunOptions, observer: Observer): RunOptions {
  return { ...options, observers: [...(options.observers ?? []), observer] };
}

async function resume<T>(start: Start<T>, options: RunOptions): Promise<Ending> {
  try {
    return { outcome: await start(options) };
  } catch (error) {
    options.signal?.throwIfAborted();
    return { error };
  }
}

/** A misspelt effect would pass every check. */
function checkEffects(effects: unknown, { deeds, firstEvents, names }: RunLog): void {
  if (!Array.isArray(effects)) {
    throw new UsageError(
      `effects must be an array of tool names and step ids, but is ${show(effects)}.`,
    );
  }
  const known = new Set<unknown>([
    ...deeds.flatMap(({ tool }) => tool ?? []),
    ...[...firstEvents.keys()].map((id) => names.of(id)),
  ]);
  const unknown = effects.filter((name) => !known.has(name));
  if (unknown.length === 0) return;
  throw new UsageError(
    `effects names ${unknown.map(show).join(", ")}, but no such tool or step ran. ` +
      `These did: ${show([...known])}.`,
  );
}

function placed<F extends { readonly message: string }>(
  finding: F,
  { id, after }: Cut,
): F & { after: string } {
  const message = `Resumed ${PLACES[after]} ${show(id)}: ${finding.message}`;
  return { ...finding, after: id, message };
}

function keepFirst<V>(found: Map<string, V>, key: readonly unknown[], value: V): void {
  const name = JSON.stringify(key);
  if (!found.has(name)) found.set(name, value);
}
