import type { Chore } from "./chores.js";
import type { Fleet } from "./fleet.js";
import { type CheckedSchedule, dealtWithUntil, startTick } from "./schedule.js";

/** It looks at the clock and not at a timer, so it doesn't matter if the clock is set. */
const LOOK_MS = 250;

/**
 * Starts the runs of a schedule, for the ticks that are this worker's business. All workers agree on
 * the next tick, since the store says which that is.
 */
export function ticking(
  fleet: Fleet,
  schedule: CheckedSchedule,
  isOwn: (tick: number) => Promise<boolean> = async () => true,
): Chore {
  const tickAfter = (time: number): number => schedule.timetable.nextTick(time) ?? Infinity;
  let next = -Infinity;

  async function run(signal: AbortSignal): Promise<void> {
    while (next <= Date.now() && !signal.aborted) {
      const tick = tickAfter(await dealtWithUntil(fleet, schedule));
      if (tick > Date.now()) next = tick;
      else if (await isOwn(tick)) await startTick(fleet, schedule, tick);
      else next = tickAfter(Date.now());
    }
  }

  return { everyMs: LOOK_MS, run };
}
