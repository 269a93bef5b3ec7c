import type { ChildProcess } from "node:child_process";
import { EXIT } from "./command.js";

const STOP = "june:stop";

/** npm passes a signal on to its script, which has just had the same one from the terminal. */
export const ECHO_MS = 250;

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** Resolves at the next Ctrl-C or SIGTERM. A second one ends the process, unless it is an echo. */
export function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    function onSignal(): void {
      resolve();
      setTimeout(() => SIGNALS.forEach((it) => process.off(it, onSignal)), ECHO_MS).unref();
    }
    for (const it of SIGNALS) process.on(it, onSignal);
  });
}

/** Has a `june` that was spawned with an IPC channel act as on SIGTERM, which on Windows would kill it. */
export function askToStop(child: ChildProcess): void {
  // It may have ended by itself.
  child.send(STOP, () => {});
}

/** The other side of {@link askToStop}. */
export function stopWhenAsked(): void {
  process.on("message", (message) => {
    if (message === STOP && !process.emit("SIGTERM")) process.exit(EXIT.stopped);
  });
  // The channel must not keep alive a run that nothing can wake.
  process.channel?.unref();
}
