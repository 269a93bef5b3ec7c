import { setTimeout as delay } from "node:timers/promises";
import type { WorkerSetup } from "./worker-setup.js";

/** Something that a worker does again and again, beside driving runs. */
export interface Chore {
  readonly everyMs: number;
  /** One that has much to do stops when `signal` fires. */
  run(signal: AbortSignal): Promise<void>;
}

/** Does each chore until `signal` fires. One that fails is tried again at its next time. */
export async function doChores(
  chores: readonly Chore[],
  signal: AbortSignal,
  onError: (error: unknown) => void,
): Promise<void> {
  async function repeat(chore: Chore): Promise<void> {
    while (!signal.aborted) {
      await chore.run(signal).catch(onError);
      await delay(chore.everyMs, undefined, { signal }).catch(() => {});
    }
  }
  await Promise.all(chores.map(repeat));
}

/** The removal of old runs, if the worker is to do it. */
export function retention({ fleet, retainMs }: WorkerSetup): Chore[] {
  if (retainMs === undefined) return [];
  const run = (signal: AbortSignal): Promise<void> =>
    fleet.store.queues.removeEnded(fleet.dispatcher.queue, Date.now() - retainMs, signal);
  return [{ everyMs: Math.min(Math.max(retainMs / 10, 1000), 60_000), run }];
}
