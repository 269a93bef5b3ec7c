// What a run is given, and how each of its services is opened from that.
import type * as Context from "effect/Context";
import * as Effect from "effect/Effect";
import type * as Scope from "effect/Scope";
import { errorInfo } from "../data/errors.js";
import type { Outline } from "../data/trace.js";
import { Recorder, type RecordedRun } from "../history/recorder.js";
import { readHead } from "../history/writer.js";
import type { Hold } from "../machine/protocol.js";
import { outcomeOf } from "../machine/queries.js";
import { initialState } from "../machine/state.js";
import type { Clock } from "../ports/clock.js";
import type { Driver } from "../ports/driver.js";
import type { Meter } from "../ports/meter.js";
import type { Lease } from "../ports/store.js";
import type { Work } from "../ports/work.js";
import { createMeter } from "../spend/meter.js";
import type { Actor } from "./actor.js";
import { Answers } from "./answers.js";
import { CacheClient } from "./cache-client.js";
import { cacheOptionsOf } from "./cache-option.js";
import { type RunClock } from "./clock.js";
import type { Observers } from "./observers.js";
import { type RunOptions } from "./options.js";
import { type RunCache } from "./result-lookups.js";
import type { SavedRecords } from "./saved-records.js";
import { Storage } from "./storage.js";

/** With a store, a run stays open for a sleep that ends within this time, and parks for a longer one. */
const MAX_SLEEP_MS = 60_000;

/** What a run is given, and the parts of it that its handle needs before it is open. */
export interface Run {
  readonly driver: Driver<unknown>;
  readonly options: RunOptions;
  readonly lease: Lease | undefined;
  readonly planning: boolean;
  readonly services: Context.Context<never>;
  readonly actor: Actor;
  readonly records: SavedRecords;
  readonly observers: Observers;
  readonly onHold: ((hold: Hold, work: Work<unknown, unknown>) => void) | undefined;
  onOpen(open: OpenRun): void;
}

/** What else the handle needs. */
export interface OpenRun {
  readonly meter: Meter;
  readonly answers: Pick<Answers, "give">;
  outline(): Outline;
}

type Scoped<T> = Effect.Effect<T, never, Scope.Scope>;

export function openStorage(
  { options, lease, records, actor }: Run,
  clock: RunClock,
): Scoped<Storage> {
  const now = clock.isSystem ? undefined : () => clock.now();
  return Effect.acquireRelease(
    Effect.promise(() => Storage.open(options, lease, records, actor, now)),
    (storage) => closing(actor, () => storage.close(actor.ending)),
  );
}

/** A part of closing. If it fails so does the run, and the other parts still happen. */
function closing(actor: Actor, close: () => Promise<void>): Effect.Effect<void> {
  return Effect.promise(() => close().catch((error: unknown) => actor.overrule(error)));
}

export function loadState({ options, planning, actor, records }: Run): void {
  const { maxSleepMs = options.store === undefined ? Infinity : MAX_SLEEP_MS } = options;
  const unfinished = records.snapshot(["pauses", "waits", "answers", "retries"]);
  const cacheMode = cacheOptionsOf(options.cache)?.mode;
  const rerunEdited = options.code?.rerun;
  actor.load(
    initialState({ ...options, maxSleepMs, planning, cacheMode, rerunEdited }, unfinished),
  );
}

export function openCache(
  { options, planning, actor, observers }: Run,
  clock: Clock,
): Scoped<RunCache | undefined> {
  const given = cacheOptionsOf(options.cache);
  if (given === undefined) return Effect.succeed(undefined);
  const { store, namespace, mode } = given;
  const report = (error: unknown, id?: string): void =>
    observers.emit({
      at: clock.now(),
      type: "cache.failed",
      error: errorInfo(error),
      ...(id && { id }),
    });
  const client = new CacheClient(store.openCache(), report);
  return Effect.acquireRelease(
    Effect.succeed({ client, namespace, touches: mode !== "read" && !planning, report }),
    () => closing(actor, () => client.close()),
  );
}

export function makeMeter({ options, records }: Run, clock: Clock, storage: Storage): Meter {
  return createMeter(options, {
    ...clock,
    saved: records.texts("spend"),
    save: (change) => storage.save(change),
    written: () => new Promise((resolve) => storage.whenWritten(resolve)),
  });
}

export function addObservers({ options, actor, observers }: Run): void {
  const resultOf = (id: string): unknown => {
    const outcome = outcomeOf(actor.state, id);
    return outcome?.ok ? outcome.value : undefined;
  };
  for (const observe of options.observers ?? []) {
    observers.add(observe({ runId: options.runId, resultOf }));
  }
}

/** The recorder of a stored run, unless that is to keep no history. */
export function recordHistory(
  { driver, options, lease, actor, records, observers }: Run,
  storage: Storage,
  given: Pick<RecordedRun, "clock" | "outline" | "facts">,
): Scoped<Recorder | undefined> {
  return Effect.gen(function* () {
    const { store, runId, history = {} } = options;
    if (store === undefined || runId === undefined || history === false) return undefined;
    const head = yield* Effect.promise(() => readHead(store, runId));
    if (head === undefined) return undefined;
    const recorded: RecordedRun = {
      ...given,
      keepsPrompts: history.prompts ?? true,
      terms: { prices: options.budget?.prices, flags: options.commandFlags },
      value: lease ? undefined : () => driver.value(),
      isToolWait: (id) => records.get("waits", id)?.kind === "tool",
      hasEnded: () => actor.ended,
      save: (change) => storage.save(change),
      fail: (error) => actor.fail(error),
    };
    const recorder = new Recorder(recorded, head);
    observers.add(recorder);
    storage.onReplace = (change, before) => recorder.bodies.replaced(change, before);
    // A run that has parked has saved its history, and one that lost its lock has no end to record.
    yield* Effect.addFinalizer(() =>
      closing(actor, () => (storage.lease ? recorder.save(actor.ending) : recorder.stop())),
    );
    return recorder;
  });
}
