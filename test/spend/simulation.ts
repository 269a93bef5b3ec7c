import { setImmediate as drained } from "node:timers/promises";
import { createMeter } from "../../src/core/spend/meter.js";

/** A clock that jumps to its next timer whenever nothing else is left to do. */
export function virtualClock() {
  const timers = new Set<{ at: number; wake: () => void }>();
  const clock = {
    time: 0,
    timers,
    now: () => clock.time,
    after(ms, wake) {
      const timer = { at: clock.time + ms, wake };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    sleep: (ms) => new Promise<void>((wake) => clock.after(ms, wake)),
    async run(until = Infinity) {
      for (;;) {
        await drained();
        const at = Math.min(...Array.from(timers, (timer) => timer.at));
        if (at === Infinity || at > until) return;
        clock.time = at;
        for (const timer of Array.from(timers)) {
          if (timer.at === at && timers.delete(timer)) timer.wake();
        }
      }
    },
  };
  return clock;
}

/** A meter whose `spend` table is `disk`, on which a write lands after `saveMs`. */
export function simulatedRun(options, clock, { disk = new Map(), saveMs = 0 } = {}) {
  const controllers: AbortController[] = [];
  let alive = true;
  let lastWrite = Promise.resolve();
  const meter = createMeter(options, {
    saved: new Map(disk),
    now: clock.now,
    after: clock.after,
    save({ id, text }) {
      lastWrite = (async () => {
        if (saveMs > 0) await clock.sleep(saveMs);
        if (!alive) return;
        if (text === undefined) disk.delete(id);
        else disk.set(id, text);
      })();
    },
    written: () => lastWrite,
  });
  const halted = new Map<string, Error>();
  return {
    meter,
    halted,
    /** An attempt that needs `slotMs` to get its slot back after it was throttled. */
    attempt(id, slotMs = 0) {
      const controller = new AbortController();
      controllers.push(controller);
      if (!alive) controller.abort();
      return {
        id,
        signal: controller.signal,
        abort: () => controller.abort(),
        withoutSlot: (ready) => ready.then(() => (slotMs > 0 ? clock.sleep(slotMs) : undefined)),
        halt(error) {
          halted.set(id, error);
          controller.abort();
        },
      };
    },
    crash() {
      alive = false;
      for (const controller of controllers) controller.abort();
    },
  };
}

export function request(input, maxOutputTokens?, model = "small") {
  return { provider: "acme.chat", model, inputTokens: () => input, maxOutputTokens };
}
