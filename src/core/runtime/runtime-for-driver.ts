import { rootScope } from "../data/scope.js";
import type { Clock } from "../ports/clock.js";
import type { Runtime } from "../ports/driver.js";
import type { Meter } from "../ports/meter.js";
import type { Actor } from "./actor.js";
import type { HoldMaker } from "./claim-to-hold.js";
import type { DriverBoundaries } from "./driver-boundaries.js";
import type { DriverClaims } from "./driver-claims.js";

interface Needs {
  readonly actor: Actor;
  readonly clock: Clock;
  readonly claims: Pick<DriverClaims, "reconcile">;
  readonly holds: Pick<HoldMaker, "preview">;
  readonly boundaries: Pick<DriverBoundaries, "report" | "hasSavedCount">;
  readonly meter: Pick<Meter, "usageUnder">;
}

/** A run, as its driver sees it. */
export function runtimeForDriver({
  actor,
  clock,
  claims,
  holds,
  boundaries,
  meter,
}: Needs): Runtime {
  return {
    get ended() {
      return actor.ended;
    },
    now: () => clock.now(),
    usageUnder: (prefix) => meter.usageUnder(prefix),
    preview: (claim) => holds.preview(claim),
    reconcile: (changes) => claims.reconcile(changes),
    limit: (scope, concurrency) => actor.send({ type: "Limit", scope, concurrency }),
    caught: (error) => boundaries.report({ type: "Caught", scope: rootScope, error }),
    report: (change) => boundaries.report(change),
    hasSavedCount: (id) => boundaries.hasSavedCount(id),
    fail: (error) => actor.fail(error),
    busy: () => actor.busy(),
    wake: () => actor.wake(),
  };
}
