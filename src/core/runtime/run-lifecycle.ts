// A run from its opening to its end, as an Effect. Its scope closes the services in reverse.
import * as Cause from "effect/Cause";
import * as Effect from "effect/Effect";
import { errorInfo } from "../data/errors.js";
import { snapshotToRows } from "../data/snapshot.js";
import type { Outline } from "../data/trace.js";
import { checkSpend } from "../spend/meter.js";
import type { ActorSetup } from "./actor.js";
import { Alarms } from "./alarms.js";
import { Answers } from "./answers.js";
import { Attempts } from "./attempts.js";
import { ChildDrivers } from "./child-drivers.js";
import { HoldMaker } from "./claim-to-hold.js";
import { makeClock } from "./clock.js";
import { carryOut } from "./commands.js";
import { DriverBoundaries } from "./driver-boundaries.js";
import { DriverClaims } from "./driver-claims.js";
import { Gatherer } from "./gatherer.js";
import { InnerScopes } from "./inner-scopes.js";
import { OnApproval } from "./on-approval.js";
import { checkOptions } from "./options.js";
import { park } from "./parking.js";
import { ProviderBatches } from "./provider-batches.js";
import { ResultLookups } from "./result-lookups.js";
import {
  addObservers,
  loadState,
  makeMeter,
  openCache,
  openStorage,
  recordHistory,
  type Run,
} from "./run-setup.js";
import { runtimeForDriver } from "./runtime-for-driver.js";
import { SharedRequests } from "./shared-requests.js";
import { factsOf, wholeOutline } from "./whole-outline.js";

/** Drives the run, lets go of all that it holds, and announces its end. It fails as the run does. */
export function runLifecycle(run: Run): Effect.Effect<void, unknown> {
  const { actor, observers } = run;
  return Effect.gen(function* () {
    yield* openAndDrive(run).pipe(
      Effect.catchCause((cause) => Effect.sync(() => actor.overrule(Cause.squash(cause)))),
      Effect.ensuring(Effect.sync(() => actor.close())),
      Effect.scoped,
    );
    const { ending } = actor;
    const at = yield* Effect.clockWith((clock) => clock.currentTimeMillis);
    const failure = "error" in ending && { error: errorInfo(ending.error) };
    observers.emit({ at, type: "run.settled", status: ending.status, ...failure });
    if ("error" in ending) yield* Effect.fail(ending.error);
  });
}

const openAndDrive = Effect.fnUntraced(function* (run: Run) {
  const { driver, options, services, actor, records, observers } = run;
  const { store, runId, snapshot, code, detachChildren = false } = options;
  checkOptions(options);
  if (snapshot !== undefined) records.load(snapshotToRows(snapshot), snapshot.nonce);
  checkSpend(options, records.texts("spend"));

  const clock = yield* makeClock;
  const cache = yield* openCache(run, clock);
  const storage = yield* openStorage(run, clock);
  loadState(run);

  const meter = makeMeter(run, clock, storage);
  const holds = new HoldMaker({ actor, records, storage, meter, code, detachChildren });
  const claims = new DriverClaims({ actor, holds, onHold: run.onHold });
  const lookups = new ResultLookups({ actor, claims, records, meter, cache });
  const boundaries = new DriverBoundaries(actor, records.texts("retries").keys());
  const runtime = runtimeForDriver({ actor, clock, claims, holds, boundaries, meter });
  const children = new ChildDrivers(runtime);
  const innerScopes = new InnerScopes(runtime);
  const outlineUnder = (id: string): Outline[] | undefined =>
    children.outlineOf(id) ?? innerScopes.outlineOf(id);
  const outline = (): Outline => wholeOutline(driver.outline(), actor, outlineUnder);
  const answers = new Answers({ store, runId, actor, clock, records, storage, claims });
  const onApproval = new OnApproval({ onApproval: options.onApproval, actor, answers });
  const gatherer = new Gatherer(clock);
  const sharedRequests = new SharedRequests({ runtime, gatherer, meter });
  const batches = new ProviderBatches({ actor, claims, gatherer, meter, clock });
  const { nonce } = records;
  const needs = {
    runId,
    nonce,
    services,
    actor,
    clock,
    meter,
    observers,
    storage,
    children,
    innerScopes,
    sharedRequests,
    batches,
  };
  const attempts = new Attempts(claims, holds, needs);
  // The store's answers are read before a step wakes, so one that was given in time wins.
  const alarms = new Alarms(clock, ({ id, attempt, wakeAt }) => {
    void answers.read().then(() => actor.send({ type: "Woke", id, attempt, wakeAt }));
  });

  addObservers(run);
  const history = yield* recordHistory(run, storage, {
    clock,
    outline,
    facts: factsOf(actor, meter),
  });
  for (const each of [attempts, alarms, gatherer, claims, boundaries, onApproval, answers]) {
    yield* Effect.addFinalizer(() => Effect.sync(() => each.close()));
  }
  if (records.texts("pauses").size > 0) answers.watch();
  run.onOpen({ meter, answers, outline });

  const recipients = {
    ...needs,
    attempts,
    lookups,
    alarms,
    claims,
    boundaries,
    answers,
    onApproval,
  };
  const setup: ActorSetup = {
    clock,
    carryOut: (command) => carryOut(command, recipients),
    isIdle: () => driver.isIdle() && children.areIdle(),
    onLull: () => gatherer.onLull() || batches.onLull(),
    park: store && ((state) => park(state, { actor, storage, answers, history })),
  };
  actor.sendUnlessEnded(() => driver.start(runtime));
  yield* Effect.promise(() => actor.deliver(setup));
  driver.stop();
  // Results that had arrived by the end are still announced, once they are on disk.
  yield* Effect.promise(() => storage.flush());
  yield* Effect.promise(() => actor.deliver(setup));
});
