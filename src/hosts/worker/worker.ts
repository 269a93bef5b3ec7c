import { checkSpelling } from "../../core/data/fields.js";
import { checkDuration } from "../../core/data/limits.js";
import { type Chore, doChores, retention } from "../fleet/chores.js";
import { ticking } from "../fleet/ticks.js";
import type { Worker, WorkerOptions } from "../fleet/types.js";
import { setUpWorker, type WorkerSetup } from "../fleet/worker-setup.js";
import { Bell } from "./bell.js";
import { embeddedFleet, newsOf, WORK_TO_DO } from "./dispatcher.js";
import { Driving } from "./driving.js";
import { faultLog } from "./fault-log.js";

/** The options of `runDue`. */
export interface RunDueOptions extends WorkerOptions {
  /** It returns within this time. The last `graceMs` of it, or half if that is less, are for stopping. */
  readonly maxMs?: number;
}

/** How late a worker can be for a deadline, or for what another process has started or answered. */
const LOOK_FOR_DUE_MS = 150;
/** The same for a store that tells of starts and answers. */
const LOOK_FOR_DEADLINES_MS = 500;
const LOOK_FOR_ABANDONED_MS = 1000;

const OPTIONS = Object.keys({
  store: true,
  workflows: true,
  maxRuns: true,
  graceMs: true,
  runOptions: true,
  schedules: true,
  retainMs: true,
  onError: true,
  maxMs: true,
} satisfies Record<keyof RunDueOptions, true>);

/** An embedded worker, before it is set going. */
interface Engine {
  readonly setup: WorkerSetup;
  readonly driving: Driving;
  /** It rings when a run has left the worker's hands, or this process has made one due. */
  readonly bell: Bell;
  readonly chores: readonly Chore[];
  readonly onError: (error: unknown) => void;
}

/**
 * Starts a worker in this process, which drives the runs that clients start in its store. It keeps the
 * process alive until `stop`, and handles no signal itself.
 */
export async function createWorker(options: WorkerOptions): Promise<Worker> {
  const engine = await newEngine(options);
  const { setup, driving, bell, chores, onError } = engine;
  const unwatch = await setup.fleet.store.queues.watchDue(() => bell.ring());
  const stopping = new AbortController();
  const { signal } = stopping;
  const stopped = working(engine, async () => {
    const doingChores = doChores(chores, signal, onError);
    while (!signal.aborted) {
      await driving.findDue().catch(onError);
      await bell.wait(unwatch ? LOOK_FOR_DEADLINES_MS : LOOK_FOR_DUE_MS);
    }
    unwatch?.();
    await doingChores;
  });
  return {
    stopped,
    stop() {
      stopping.abort();
      driving.stop(setup.graceMs);
      bell.ring();
      return stopped;
    },
  };
}

/**
 * Does a worker's work until nothing is due, and returns: for a platform that calls you on a timer.
 * `driven` counts the times that it drove a run.
 */
export async function runDue(options: RunDueOptions): Promise<{ readonly driven: number }> {
  const began = Date.now();
  checkDuration(options?.maxMs, "The maxMs of runDue");
  const faults: unknown[] = [];
  const engine = await newEngine({ ...options, onError: (error) => faults.push(error) });
  const { setup, driving, bell, chores, onError } = engine;
  const { maxMs = Infinity } = options;
  const graceMs = Math.min(setup.graceMs, maxMs / 2);
  const stopAt = began + maxMs - graceMs;

  await working(engine, async () => {
    const stopping = new AbortController();
    let areChoresDone = false;
    const doingChores = Promise.all(
      chores.map((it) => it.run(stopping.signal).catch(onError)),
    ).then(() => {
      areChoresDone = true;
      bell.ring();
    });
    try {
      while (faults.length === 0 && Date.now() < stopAt) {
        const wasIdle = areChoresDone && driving.isIdle;
        await driving.findDue();
        if (wasIdle && driving.isIdle) await driving.findAbandoned();
        if (wasIdle && driving.isIdle) return;
        await bell.wait(Math.min(LOOK_FOR_DUE_MS, stopAt - Date.now()));
      }
    } finally {
      stopping.abort();
      driving.stop(graceMs);
      await doingChores;
    }
  });
  if (faults.length > 0) throw faults[0];
  return { driven: driving.count };
}

async function newEngine(options: WorkerOptions): Promise<Engine> {
  const fleet = embeddedFleet(options);
  checkSpelling(options, "A worker has no option", OPTIONS);
  const setup = await setUpWorker(fleet, options);
  const { onError = faultLog(console.error) } = options;
  const bell = new Bell();
  const driving = new Driving(setup, onError, () => bell.ring());
  const chores = [
    ...setup.schedules.map((schedule) => ticking(setup.fleet, schedule)),
    { everyMs: LOOK_FOR_ABANDONED_MS, run: () => driving.findAbandoned() },
    ...retention(setup),
  ];
  return { setup, driving, bell, chores, onError };
}

/** Does `work` while it listens for news, and then waits for the runs that are still in hand. */
async function working({ setup, driving, bell }: Engine, work: () => Promise<void>): Promise<void> {
  const news = newsOf(setup.fleet.store);
  const ring = (): void => bell.ring();
  news.on(WORK_TO_DO, ring);
  try {
    await work();
  } finally {
    news.off(WORK_TO_DO, ring);
    while (!driving.isIdle) await bell.wait(LOOK_FOR_DUE_MS);
  }
}
