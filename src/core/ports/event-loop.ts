type Schedule = (task: () => void) => unknown;

// Taken once, so that a test's fake timers don't stall the runs that it starts.
const { setImmediate: immediate, setTimeout: timeout } = globalThis as {
  setImmediate?: Schedule;
  setTimeout: Schedule;
};

/** Runs `task` in a later turn of the event loop, when every pending promise callback has run. */
export const macrotask: Schedule = immediate ?? timeout;

/** As `macrotask`, but slower, and sure to let the event loop turn even where immediates are patched. */
export const timerTask: Schedule = timeout;

const { setInterval: repeat, clearInterval: stopRepeating } = globalThis;

/** Calls `task` every `ms` of real time, whatever a run's clock says, until it is stopped. */
export function every(ms: number, task: () => void): () => void {
  const timer = repeat(task, ms);
  return () => stopRepeating(timer);
}

export function nextMacrotask(): Promise<void> {
  return new Promise((resolve) => macrotask(resolve));
}
