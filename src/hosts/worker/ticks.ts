import type { Chore } from "../fleet/chores.js";
import type { Fleet } from "../fleet/fleet.js";
import { type CheckedSchedule, dealtWithUntil, startTick } from "../fleet/schedule.js";

/** It looks at the clock and not at a timer, so it doesn't matter if the clock is set. */
const LOOK_MS = 250;

/** Starts the runs of a schedule. All workers agree on its next tick, since the store says which that is. */
export function ticking(fleet: Fleet, schedule: CheckedSchedule): Chore {
  let next = -Infinity;

  async function run(): Promise<void> {
    while (next <= Date.now()) {
      const tick = schedule.timetable.nextTick(await dealtWithUntil(fleet, schedule)) ?? Infinity;
      if (tick <= Date.now()) await startTick(fleet, schedule, tick);
      else next = tick;
    }
  }

  return { everyMs: LOOK_MS, run };
}
