import * as HashMap from "effect/HashMap";
import * as HashSet from "effect/HashSet";
import type { CacheMode } from "../data/cache.js";
import type { Ending } from "../data/ending.js";
import type { RunReason } from "../data/events.js";
import type { Key } from "../data/key.js";
import { DEFAULT_CONCURRENCY, DEFAULT_MAX_STEPS } from "../data/limits.js";
import type { ScopeNode } from "../data/scope.js";
import type { PauseRecord, RetryRecord, Snapshot } from "../data/snapshot.js";
import type { TrialTerms } from "../data/step.js";
import { type AnswerRecord, BATCH_KEY, type WaitRecord } from "../data/wait.js";
import type { Heap } from "./heap.js";
import type { Holders } from "./holders.js";
import type { List } from "./list.js";
import type { AttemptRef, Command, Hold, ResumePoint } from "./protocol.js";

/** What stays fixed for a whole run. */
export interface MachineConfig {
  readonly concurrency: number;
  readonly maxSteps: number;
  /** Stay open for answers instead of parking. */
  readonly keepOpen: boolean;
  /** Stay open for a sleep that ends within this time. */
  readonly maxSleepMs: number;
  /** Make a plan: queue steps, but start none. */
  readonly planning: boolean;
  /** Whether steps are final where neither they nor a scope say. */
  readonly final: boolean;
  /** Replay the saved failure of any step, and not only of a final one. */
  readonly keepFailures: boolean;
  /** How the run uses its cache, if it has one. */
  readonly cacheMode: CacheMode | undefined;
  /** Run a step again whose result was made by other code. */
  readonly rerunEdited: boolean;
  /**
   * Make a trial: start no final step, and nothing more once its model calls have begun.
   * @internal
   */
  readonly trialTerms: TrialTerms | undefined;
}

/** What earlier starts of a run have left unfinished. */
export type Unfinished = Pick<Snapshot, "pauses" | "waits" | "answers" | "retries">;

/** A step that has no outcome yet. */
export interface LiveStep {
  /**
   * One that has `"yielded"` is in the middle of an attempt, and neither has nor wants a slot. So is
   * one that is `"delegating"` to steps of its own, and those alone decide whether the run can park.
   * One that is `"following"` awaits the result of an equal request that is in flight.
   * One that is `"withheld"` by a trial never starts, and holds up nothing.
   */
  readonly status:
    | "looking"
    | "following"
    | "queued"
    | "withheld"
    | "running"
    | "yielded"
    | "delegating"
    | "saving"
    | "waiting";
  /** The first hold, which says what the step is. */
  readonly hold: Hold;
  readonly final: boolean;
  /** Everyone who holds the step now, and where. */
  readonly holders: Holders;
  /** Unique in the run, and new each time the step is queued. */
  readonly attempt: number;
  /** Its rank in the queue. */
  readonly priority: number;
  /** The scopes whose caps count this step, while it has one of the run's slots. */
  readonly caps: readonly ScopeNode[] | undefined;
  /** Set while it uses the cache: whether its result is to go there, and whether it was dropped. */
  readonly cache: { readonly shares: boolean; readonly dropped: boolean } | undefined;
  /** What follows when the step has been saved, has looked or, if it yielded, has a slot again. */
  readonly next: Continuation | undefined;
}

/** A lookup that is under way. A step that has yet to be announced has its `reason` to run here. */
export interface Lookup {
  readonly type: "look";
  readonly how: Command<"Look">["how"];
  readonly reason?: RunReason;
}

type Continuation =
  | Lookup
  | { readonly type: "finish"; readonly value: unknown }
  | { readonly type: "wait" }
  | { readonly type: "start"; readonly resume: ResumePoint | undefined }
  | { readonly type: "proceed" };

/** A step with an outcome. It keeps its id; `attempt` orders it among the others. */
export type SettledStep = DoneStep | FailedStep;

export interface DoneStep extends AttemptRef {
  readonly status: "done";
  readonly key: Key;
  readonly value: unknown;
}

export interface FailedStep extends AttemptRef {
  readonly status: "failed";
  readonly key: Key;
  readonly error: unknown;
  /** The run's `lastAttempt` when it failed. */
  readonly lastAttempt: number;
  /** It failed in an earlier start. */
  readonly replayed: boolean;
}

export type Step = LiveStep | SettledStep;

/** An entry of the queue. It is void unless its step is queued for this `attempt`. */
export interface Ticket extends AttemptRef {
  readonly priority: number;
  /** The scope whose cap let this ticket back into the run's queue. */
  readonly from?: ScopeNode;
}

/** A scope's concurrency limit, with the tickets that it has turned away. */
export interface Cap {
  readonly concurrency: number;
  readonly running: number;
  readonly blocked: Heap<Ticket>;
}

/** What the machine knows of a scope, besides its parent, which the scope's node has. */
export interface Scope {
  readonly cap?: Cap;
  /** For a boundary, and for the root: the attempts that have failed under it since its last retry. */
  readonly failures?: List<AttemptRef>;
  /** For a boundary: the retries under it that have counted a failure since then. */
  readonly innerRetries?: List<ScopeNode>;
  /** For an open retry: the name of its record in `retries`. */
  readonly retryName?: string;
}

export interface State {
  readonly config: MachineConfig;
  /**
   * A provider's batch was pending at the start, which therefore keeps failures: if each look at a
   * batch sent the failures of the last one again, a run might never end.
   */
  readonly beganWithBatch: boolean;
  readonly phase: "open" | "draining" | "ended";
  /** How the run will end, or has. */
  readonly ending: Ending | undefined;

  /** Every step that has an id. */
  readonly steps: HashMap.HashMap<string, Step>;
  /** How many steps have no outcome yet. */
  readonly live: number;
  /** How many steps are queued, have yielded or are following. */
  readonly queued: number;
  /** How many steps are looking, running or being saved. */
  readonly executing: number;
  /** The ids of the steps that wait. */
  readonly waiting: HashSet.HashSet<string>;
  /** The ids of the steps that were aborted in this start, and have left a checkpoint. */
  readonly aborted: HashSet.HashSet<string>;

  /** By the id of its node: each scope of which there is something to know. */
  readonly scopes: HashMap.HashMap<number, Scope>;
  /** The names of the open retries, each with how many have asked for it. */
  readonly retryNames: HashMap.HashMap<string, number>;
  /** A failure is on its way to a boundary, which may abort what is queued: start nothing yet. */
  readonly unwinding: boolean;

  readonly queue: Heap<Ticket>;
  /** How many of the run's slots are taken. */
  readonly slots: number;
  /** The priority of the next ticket. It rises with each outcome, so unlocked work goes first. */
  readonly priority: number;

  /** These four are the tables of the same names, as they are or soon will be on disk. */
  readonly pauses: HashMap.HashMap<string, PauseRecord>;
  readonly waits: HashMap.HashMap<string, WaitRecord>;
  readonly answers: HashMap.HashMap<string, AnswerRecord>;
  readonly retries: HashMap.HashMap<string, RetryRecord>;

  readonly lastAttempt: number;
  /** The highest attempt that has been started. */
  readonly lastStarted: number;
  /** The steps so far and, apart from them, the retries and unsaved steps: see `maxSteps`. */
  readonly stepCount: number;
  readonly otherCount: number;
  /** The model calls that a trial has begun. */
  readonly callsTried: number;
}

/** The state of a run that has not begun. */
export function initialState(config: Partial<MachineConfig> = {}, saved: Unfinished = {}): State {
  return {
    config: {
      concurrency: config.concurrency ?? DEFAULT_CONCURRENCY,
      maxSteps: config.maxSteps ?? DEFAULT_MAX_STEPS,
      keepOpen: config.keepOpen ?? false,
      maxSleepMs: config.maxSleepMs ?? Infinity,
      planning: config.planning ?? false,
      final: config.final ?? false,
      keepFailures: config.keepFailures ?? false,
      cacheMode: config.cacheMode,
      rerunEdited: config.rerunEdited ?? false,
      trialTerms: config.trialTerms,
    },
    beganWithBatch: Object.values(saved.pauses ?? {}).some(
      ({ cacheKey }) => cacheKey === BATCH_KEY,
    ),
    phase: "open",
    ending: undefined,
    steps: HashMap.empty(),
    live: 0,
    queued: 0,
    executing: 0,
    waiting: HashSet.empty(),
    aborted: HashSet.empty(),
    scopes: HashMap.empty(),
    retryNames: HashMap.empty(),
    unwinding: false,
    queue: undefined,
    slots: 0,
    priority: 0,
    pauses: toMap(saved.pauses),
    waits: toMap(saved.waits),
    answers: toMap(saved.answers),
    retries: toMap(saved.retries),
    lastAttempt: 0,
    lastStarted: 0,
    stepCount: 0,
    otherCount: 0,
    callsTried: 0,
  };
}

/**
 * A copy for one who never goes back to an earlier state. Transitions from it change its map of steps
 * in place, which spares each change a copy of its path. `state` stays as it is.
 */
export function editableCopy(state: State): State {
  return { ...state, steps: HashMap.beginMutation(state.steps) };
}

function toMap<V>(records: Record<string, V> = {}): HashMap.HashMap<string, V> {
  return HashMap.fromIterable(Object.entries(records));
}

export function isLive(step: Step | undefined): step is LiveStep {
  return step !== undefined && step.status !== "done" && step.status !== "failed";
}

export function stepOf(state: State, id: string): Step | undefined {
  return lookup(state.steps, id);
}

export function scopeOf(state: State, { id }: ScopeNode): Scope {
  return lookup(state.scopes, id) ?? {};
}

export function lookup<K, V>(map: HashMap.HashMap<K, V>, key: K): V | undefined {
  // Most of the maps are empty in most runs, and that is quicker to see than a key is to hash.
  if (HashMap.isEmpty(map)) return undefined;
  const found = HashMap.get(map, key);
  return "value" in found ? found.value : undefined;
}
