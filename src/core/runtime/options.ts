import { quote, UsageError } from "../data/errors.js";
import type { RunEvent } from "../data/events.js";
import { checkFlag, checkSpelling } from "../data/fields.js";
import { checkCount, checkDuration } from "../data/limits.js";
import type { Snapshot } from "../data/snapshot.js";
import type { TrialTerms } from "../data/step.js";
import { isPlainObject } from "../data/value.js";
import type { Decision, Wait } from "../data/wait.js";
import type { CodeTracker } from "../ports/code.js";
import type { Observer } from "../ports/observer.js";
import type { Store } from "../ports/store.js";
import type { SpendOptions } from "../spend/meter.js";
import { type CacheOptions, cacheOptionsOf } from "./cache-option.js";

/** The options of `run` and `workflow`. */
export interface RunOptions extends SpendOptions {
  /** How many steps may run at once. The default is 16. */
  readonly concurrency?: number;
  /** How many steps the run may have, which also stops a runaway loop. The default is 1,000,000. */
  readonly maxSteps?: number;
  /** Makes every step final, unless it or a scope around it says otherwise. */
  readonly final?: boolean;
  /** Gives a step that failed in an earlier start that failure again, instead of trying it again. */
  readonly keepFailures?: boolean;
  /** Reuses results across runs and ids: a store that holds them, or that with its options. */
  readonly cache?: Store | CacheOptions | false;
  /** Notices when a step's code was edited: `trackCode()`, from `june/code`. */
  readonly code?: CodeTracker;
  /** Aborts the run. */
  readonly signal?: AbortSignal;
  /** An earlier run's snapshot to reuse steps from. With a store and a new `runId`, a fork. */
  readonly snapshot?: Snapshot;
  /** Saves each step as it finishes. It needs a `runId`. */
  readonly store?: Store;
  /** The stored run to start or to resume. */
  readonly runId?: string;
  /** Any storable value to keep with the stored run, such as the props that resume it. */
  readonly input?: unknown;
  /** Takes the stored run from a process that still holds it, instead of failing. */
  readonly takeover?: boolean;
  /**
   * A stored run keeps its tree, attempts, errors and prompts for `june ui`. `{ prompts: false }`
   * keeps prompts out of the store, and `false` all of it.
   */
  readonly history?: false | { readonly prompts?: boolean };
  /** Called for each event as it happens. If it throws, the run fails. */
  readonly onEvent?: (event: RunEvent) => void;
  /**
   * Decides approvals while the run stays open. Giving undefined leaves one pending. The signal
   * fires if the request is withdrawn or answered elsewhere.
   */
  readonly onApproval?: (
    wait: Wait,
    signal: AbortSignal,
  ) => Decision | undefined | PromiseLike<Decision | undefined>;
  /** Stays open for answers when only waits remain, instead of resolving as `"waiting"`. */
  readonly keepOpen?: boolean;
  /** Stays open for a sleep that ends within this time. With a store, the default is a minute. */
  readonly maxSleepMs?: number;
  /**
   * Makes each `child(...)` a wait of kind `"child"`. The host must start that run, and answer the
   * wait when it ends.
   * @internal
   */
  readonly detachChildren?: boolean;
  /**
   * The command's options, which history keeps for the `june resume` lines that June prints.
   * @internal
   */
  readonly commandFlags?: readonly string[];
  /**
   * Makes the run a trial, which ends as `"waiting"`.
   * @internal
   */
  readonly trialTerms?: TrialTerms;
  /** Watch the run from outside, as `june/otel` does. */
  readonly observers?: readonly Observer[];
}

const NAMES = Object.keys({
  concurrency: true,
  maxSteps: true,
  signal: true,
  snapshot: true,
  store: true,
  runId: true,
  input: true,
  takeover: true,
  history: true,
  onEvent: true,
  onApproval: true,
  keepOpen: true,
  maxSleepMs: true,
  observers: true,
  budget: true,
  rateLimits: true,
} satisfies Record<Exclude<keyof RunOptions, Unchecked>, true>);

/** No near miss of an option that came later is refused: a program may pass that name today. */
type Unchecked =
  | "detachChildren"
  | "commandFlags"
  | "trialTerms"
  | "final"
  | "keepFailures"
  | "cache"
  | "code";

export function checkOptions(options: RunOptions): void {
  const { concurrency, maxSteps, maxSleepMs, store, runId, history } = options;
  checkSpelling(options, "A run has no option", NAMES);
  checkHistory(history);
  checkFlag(options.final, "The run's final");
  checkFlag(options.keepFailures, "The run's keepFailures");
  cacheOptionsOf(options.cache);
  if (options.code !== undefined && typeof options.code?.fingerprint !== "function") {
    throw new UsageError(
      `The run's code must be trackCode(), from june/code, but is ${quote(options.code)}.`,
    );
  }
  checkCount(concurrency, "The run's concurrency");
  checkCount(maxSteps, "The run's maxSteps");
  checkDuration(maxSleepMs, "The run's maxSleepMs");
  // The declarations leave `open` out, so the compiler takes a look-alike for a store.
  if (store !== undefined && typeof store?.open !== "function") {
    throw new UsageError(
      `The run's store must come from sqliteStore, postgresStore, memoryStore or createStore, but is ${quote(store)}.`,
    );
  }
  if (store !== undefined && (typeof runId !== "string" || runId === "")) {
    throw new UsageError(
      `A run with a store needs a runId, a non-empty string, but got ${quote(runId)}. ` +
        "The same runId resumes the same run.",
    );
  }
  if (store === undefined && runId !== undefined) {
    throw new UsageError(
      `The run ${quote(runId)} has a runId but no store, so nothing would be saved. Pass a store.`,
    );
  }
}

/** A slip such as `{ prompt: false }` would otherwise store what was meant to be kept out. */
function checkHistory(history: unknown): void {
  if (history === undefined || history === false) return;
  if (isPlainObject(history)) {
    const { prompts = true, ...unknown } = history;
    if (typeof prompts === "boolean" && Object.keys(unknown).length === 0) return;
  }
  throw new UsageError("The run's history option must be false, or { prompts: true or false }.");
}
