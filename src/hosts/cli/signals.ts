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
