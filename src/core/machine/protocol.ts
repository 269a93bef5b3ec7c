import type { CacheTerms } from "../data/cache.js";
import type { Fingerprint } from "../data/code.js";
import type { Ending } from "../data/ending.js";
import type { RunEvent } from "../data/events.js";
import type { SavedFailure } from "../data/failure.js";
import type { Key } from "../data/key.js";
import type { ScopeMessage, ScopeNode } from "../data/scope.js";
import type { Change, Progress, StepEntry } from "../data/snapshot.js";
import type { ReuseOptions, StepOutcome, StepTraits } from "../data/step.js";
import type { Stored } from "../data/value.js";
import type { AnswerRecord, WaitRecord } from "../data/wait.js";

/** A driver's statement that it needs the result of step `id`. */
export interface Hold extends StepTraits, Omit<ReuseOptions, "cache"> {
  /** Names this hold in `Notify` and in a release. Unique in the run. */
  readonly holder: number;
  readonly id: string;
  readonly key: Key;
  readonly scope: ScopeNode;
  /** What an earlier run saved under this id, if anything. */
  readonly saved?: { readonly key: Key; readonly value: unknown } & Pick<
    StepEntry,
    "at" | "code" | "correction"
  >;
  /** Whether its result is one for a cache. */
  readonly cached?: boolean;
  /** Whether a saved result must be parsed again, which may change or refuse it. */
  readonly reparses?: boolean;
  /** The code that it would run, if that is known. */
  readonly code?: Fingerprint;
  /** The tools that it ran under another key, for `step.queued` to name. */
  readonly tools?: readonly string[];
}

/** Names one attempt. An event about an attempt that is over changes nothing. */
export interface AttemptRef {
  readonly id: string;
  readonly attempt: number;
}

type Of<Type extends string, Fields = unknown> = { readonly type: Type } & Readonly<Fields>;

/** What a driver tells the machine. */
type DriverMessage =
  /** What the driver holds has changed. All of it happens at once. */
  | Of<
      "Reconcile",
      {
        hold?: readonly Hold[];
        release?: readonly Pick<Hold, "holder" | "id">[];
        retry?: readonly ScopeNode[];
      }
    >
  /** At most `concurrency` steps may run under `scope`. */
  | Of<"Limit", { scope: ScopeNode; concurrency: number }>
  /** The driver has acted on every `Notify`. If `busy`, it awaits something that is no step. */
  | Of<"Idle", { busy: boolean }>
  | ScopeMessage;

/** Where an attempt has got to. If that is `lasting`, a retry after an abort goes on from it too. */
export interface PausePoint {
  readonly state: Progress;
  readonly waits: readonly (readonly [string, WaitRecord])[];
  readonly lasting?: boolean;
}

/** What becomes of an attempt. */
export type AttemptMessage =
  /** `entry` is the step's row for the `steps` table. */
  | Of<"Succeeded", AttemptRef & { value: unknown; entry: string }>
  /**
   * `failure` is the error as it is to be saved. After one that is `passing`, the next attempt goes
   * on from the step's checkpoint.
   */
  | Of<"Failed", AttemptRef & { error: unknown; failure?: SavedFailure; passing?: boolean }>
  | Of<"Paused", AttemptRef & PausePoint>
  | Of<"Checkpointed", AttemptRef & Omit<PausePoint, "waits">>
  /**
   * The attempt gives up its slot: for a rate limit or, if `delegating`, for steps of its own. With
   * `keepsFlight`, that step only sends its request along with others.
   */
  | Of<"Yielded", AttemptRef & { delegating?: boolean; keepsFlight?: boolean }>
  /** The attempt that yielded wants a slot again. */
  | Of<"Reclaimed", AttemptRef>
  /** Answers `Confirm`. */
  | Of<"Saved", AttemptRef>
  /** Answers `Alarm`. Its `wakeAt` counts as reached, even if the clock has been set back. */
  | Of<"Woke", AttemptRef & { wakeAt?: number }>;

/** Answers `Look`. */
export type LookupMessage =
  /** `entry` is the step's row for the `steps` table, unless that has the value already. */
  | Of<"Found", AttemptRef & { value: unknown; entry?: string }>
  | Of<"Missed", AttemptRef>
  /** The flight that the attempt claimed is somebody else's. */
  | Of<"Preceded", AttemptRef>;

/** What happens to a run from outside. */
type RunMessage =
  | Of<"Answered", { id: string; answer: AnswerRecord }>
  /** Requests have been gathered for a provider's batch, whose own step `id` is to begin from `state`. */
  | Of<"Batched", { id: string; state: Stored }>
  /** Answers `Gather`, with the `id` of the batch's step if these are all of its answers. */
  | Of<
      "Collected",
      { id?: string; answers: readonly { id: string; answer: AnswerRecord; paid: boolean }[] }
    >
  /** Start nothing more, and end once what runs has been saved. Waits stay open. */
  | Of<"Drain", { ending: Ending }>
  /** End now. */
  | Of<"End", { ending: Ending }>
  /** The store or the lock is lost. Fail now, and change nothing that is saved. */
  | Of<"Interrupted", { error: unknown }>;

/** A {@link MachineEvent} before it has been given its time. */
export type Message = DriverMessage | AttemptMessage | LookupMessage | RunMessage;

/** What can happen to a run, `at` a time in milliseconds since 1970. */
export type MachineEvent = Message & { readonly at: number };

/** Where a paused step goes on from. */
export interface ResumePoint {
  readonly state: Progress;
  readonly answers: readonly (readonly [string, Progress])[];
}

/** What the machine asks of its runtime. Commands are carried out in order. */
export type MachineCommand =
  /** Execute the work of `holder`. Answer with `Succeeded`, `Failed` or `Paused`. */
  | Of<
      "Start",
      AttemptRef & { holder: number; key: Key; resume: ResumePoint | undefined; final?: true }
    >
  /**
   * Look for the result of `holder`: `"reparse"` the run's own, or `"read"` the cache. To `"claim"` is
   * to read and, on a miss, take the flight. To `"follow"` is to read once another's flight is over.
   * With `evicts`, delete an entry that doesn't meet the `terms`. Answer with `Failed` if what is
   * found cannot be stored.
   */
  | Of<
      "Look",
      AttemptRef & {
        holder: number;
        how: "reparse" | "read" | "claim" | "follow";
        terms: CacheTerms;
        evicts: boolean;
      }
    >
  /** End the attempt's flight, and put the result of its `entry`, if it has one, in the cache. */
  | Of<"Land", AttemptRef & { holder: number; entry: string | undefined }>
  /** See that a provider's batch answers this wait of step `id`. */
  | Of<"Gather", { id: string; waitId: string; holder: number }>
  /** The attempt that yielded has a slot again. */
  | Of<"Proceed", AttemptRef>
  /** Stop the attempt, with its alarm or its flight. Nothing waits for it. */
  | Of<"Abort", AttemptRef>
  /** The `Save`s of one transition must reach the disk together, after all earlier ones. */
  | Of<"Save", { change: Change }>
  /** Send `Saved` once every `Save` so far is on disk. */
  | Of<"Confirm", AttemptRef>
  /** Send `Woke` at `wakeAt`, after any answers given before then. */
  | Of<"Alarm", AttemptRef & { wakeAt: number }>
  /** Tell a holder its outcome, which ends the hold. */
  | Of<"Notify", { holder: number; outcome: StepOutcome }>
  /** Have the driver run the body of a retry. */
  | Of<"Enter", { scope: ScopeNode }>
  /** Tell the driver that a retry gets no further attempt. */
  | Of<"GiveUp", { scope: ScopeNode; error: unknown }>
  | Of<"Emit", { event: RunEvent }>
  | Of<"Settle", { ending: Ending }>;

/** The command of one type. */
export type Command<Type extends MachineCommand["type"]> = Extract<MachineCommand, { type: Type }>;
