import * as Context from "effect/Context";
import * as Effect from "effect/Effect";
import type { Hold } from "../machine/protocol.js";
import type { Driver } from "../ports/driver.js";
import type { Lease } from "../ports/store.js";
import type { Work } from "../ports/work.js";
import { Actor } from "./actor.js";
import { Observers } from "./observers.js";
import type { RunOptions } from "./options.js";
import { runLifecycle } from "./run-lifecycle.js";
import type { OpenRun } from "./run-setup.js";
import { SavedRecords } from "./saved-records.js";

/** What a run is given besides the user's options. */
export interface Launch {
  readonly services?: Context.Context<never>;
  /** From a host that has opened the run already, to learn which workflow it is. */
  readonly lease?: Lease;
  readonly planning?: boolean;
  readonly onHold?: (hold: Hold, work: Work<unknown, unknown>) => void;
}

/** A run's program, from outside. */
export interface LaunchedRun {
  readonly actor: Actor;
  readonly records: SavedRecords;
  readonly observers: Observers;
  /** Set once the run is open, and for good. */
  open: OpenRun | undefined;
  /** These two reject with what failed the run. */
  readonly opened: Promise<OpenRun>;
  readonly ended: Promise<void>;
}

/** Starts the program of a run. */
export function launch(driver: Driver<unknown>, options: RunOptions, given: Launch): LaunchedRun {
  const { services = Context.empty(), lease, planning = false, onHold } = given;
  const actor = new Actor();
  const records = new SavedRecords();
  const observers = new Observers((error) => actor.fail(error));
  if (options.onEvent !== undefined) observers.add({ onEvent: options.onEvent });

  let resolveOpened: (open: OpenRun) => void;
  const onOpen = (open: OpenRun): void => resolveOpened((launched.open = open));
  const run = {
    driver,
    options,
    lease,
    planning,
    services,
    actor,
    records,
    observers,
    onOpen,
    onHold,
  };
  const ended = Effect.runPromiseWith(services)(runLifecycle(run));
  const opened = new Promise<OpenRun>((resolve, reject) => {
    resolveOpened = resolve;
    ended.catch(reject);
  });
  opened.catch(() => {});
  const launched: LaunchedRun = { actor, records, observers, open: undefined, opened, ended };
  return launched;
}
