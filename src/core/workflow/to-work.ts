import { quote, type Subject, UsageError } from "../data/errors.js";
import { checkFields, checkFlag } from "../data/fields.js";
import type { Key } from "../data/key.js";
import { checkDuration } from "../data/limits.js";
import type { ReuseOptions } from "../data/step.js";
import type {
  Attempt,
  Defaults,
  Executed,
  StepFunction,
  StepOptions,
  Work,
} from "../ports/work.js";

const NO_OPTIONS: StepOptions = {};
const OPTION_NAMES = ["cacheKey", "timeoutMs", "final", "cache", "maxAgeMs"];

/** Turns what a user gave as step `id` into Work, with its options and defaults applied. */
export function toWork<T, R>(
  id: string,
  given: Work<T, R> | StepFunction<T, R>,
  options?: StepOptions,
  defaults?: Defaults,
): Work<T, R> {
  if (options !== undefined) checkOptions(id, options);
  const { cacheKey, cache } = options ?? NO_OPTIONS;
  if (cache && (typeof given === "function" ? !cacheKey : cacheKey === "")) {
    throw new UsageError(
      `Step ${quote(id)} has cache: true but no cacheKey, so every run would get the same result. ` +
        "Give it one that says all that it depends on, as keyOf({ url, version: 1 }) does.",
    );
  }
  if (typeof given === "function") return new FunctionWork(given, options);
  if (typeof (given as Partial<Work<T, R>> | undefined)?.execute !== "function") {
    throw new UsageError(
      `Step ${quote(id)} needs a function, or work such as generate(...), but got ${quote(given)}. ` +
        "Pass () => fetch(url) rather than fetch(url), so that June decides when it runs.",
    );
  }
  const work = (defaults && given.inherit?.(defaults)) ?? given;
  return options === undefined ? work : withOptions(id, work, options);
}

function withOptions<T, R>(id: string, work: Work<T, R>, options: StepOptions): Work<T, R> {
  if (Object.values(options).every((it) => it === undefined)) return work;
  const { cacheKey, timeoutMs, final, cache, maxAgeMs } = options;
  if (timeoutMs !== undefined && ["approval", "receive", "sleep"].includes(work.kind)) {
    const fix =
      work.kind === "sleep"
        ? "Leave it out."
        : `Pass timeoutMs to ${work.kind}(...) to give it a deadline.`;
    throw new UsageError(
      `Step ${quote(id)} is a wait, and a step's timeoutMs doesn't count time spent waiting. ${fix}`,
    );
  }
  const inherited = work.reuseOptions;
  return {
    kind: work.kind,
    mode: work.mode,
    keptFor: work.keptFor,
    reuseOptions: {
      final: final ?? inherited?.final,
      maxAgeMs: maxAgeMs ?? inherited?.maxAgeMs,
      // A key of the user's own may say too little to hold in another run.
      cache: cache ?? (cacheKey === undefined ? inherited?.cache : undefined),
    },
    timeoutMs: timeoutMs ?? work.timeoutMs,
    key: cacheKey === undefined ? work.key.bind(work) : () => ({ cacheKey }),
    execute: work.execute.bind(work),
    inherit: work.inherit && ((more) => toWork(id, work, options, more)),
    detach: work.detach?.bind(work),
    isPassing: work.isPassing?.bind(work),
    toolsRun: work.toolsRun?.bind(work),
    codeRun: work.codeRun?.bind(work),
    reparse: work.reparse?.bind(work),
    correct: work.correct?.bind(work),
    firstRequest: work.firstRequest?.bind(work),
    batchService: work.batchService?.bind(work),
    describe: work.describe?.bind(work),
    checkAnswer: work.checkAnswer?.bind(work),
  };
}

function checkOptions(id: string, options: StepOptions): void {
  const named = (what: string): Subject => ({ toString: () => `The ${what} of step ${quote(id)}` });
  checkFields(options, named("options object"), OPTION_NAMES);
  const { cacheKey, timeoutMs, final, cache, maxAgeMs } = options;
  if (cacheKey !== undefined && typeof cacheKey !== "string") {
    throw new UsageError(
      `The cacheKey of step ${quote(id)} must be a string, but is ${quote(cacheKey)}. ` +
        "keyOf(data) makes one from any data.",
    );
  }
  checkDuration(timeoutMs, named("timeoutMs"));
  checkDuration(maxAgeMs, named("maxAgeMs"));
  checkFlag(final, named("final"));
  checkFlag(cache, named("cache"));
}

class FunctionWork<T, R> implements Work<T, R> {
  readonly kind = "function";
  readonly timeoutMs: number | undefined;
  readonly reuseOptions: ReuseOptions;
  readonly #run: StepFunction<T, R>;
  readonly #cacheKey: string;

  constructor(run: StepFunction<T, R>, options = NO_OPTIONS) {
    this.#run = run;
    this.#cacheKey = options.cacheKey ?? "";
    this.timeoutMs = options.timeoutMs;
    this.reuseOptions = options;
  }

  key(): Key {
    return { cacheKey: this.#cacheKey };
  }

  codeRun(): unknown[] {
    return [this.#run];
  }

  execute(attempt: Attempt): Executed<T, R> {
    const run = this.#run;
    return takesNoArguments(run) ? run() : run(attempt.signal, attempt);
  }
}

/**
 * On Node 20, making a signal that nobody reads adds over a tenth to a step's cost. Only its source
 * tells that a function reads none: one with a rest parameter has the `length` 0 as well.
 */
function takesNoArguments<T, R>(run: StepFunction<T, R>): run is () => Executed<T, R> {
  return run.length === 0 && /^(async ?)?\(\) ?=>/.test(Function.prototype.toString.call(run));
}
