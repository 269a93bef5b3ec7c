import { expect, onTestFinished, test, vi } from "vitest";
import { ECHO_MS, stopSignal } from "../../src/hosts/cli/signals.js";

// With no listener, a signal ends the process at once, and its running steps are paid for again.
test.each(["SIGINT", "SIGTERM"] as const)("npm's echo of a %s is still heard", async (signal) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const others = process.listeners(signal);
  const own = () => process.rawListeners(signal).filter((it) => !others.includes(it));
  const stopped = stopSignal();
  for (const listener of own()) listener.call(process, signal);
  await stopped;
  expect(own()).toHaveLength(1);
  vi.advanceTimersByTime(ECHO_MS);
  expect(own()).toEqual([]);
});
