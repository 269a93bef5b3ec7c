import { errorInfo } from "../../core/data/errors.js";

const QUIET_MS = 60_000;

/** Logs a worker's faults. An outage brings the same one many times a second, so it repeats none soon. */
export function faultLog(print: (line: string) => void): (error: unknown) => void {
  const logged = new Set<string>();
  return (error) => {
    const { message } = errorInfo(error);
    if (logged.has(message)) return;
    logged.add(message);
    setTimeout(() => logged.delete(message), QUIET_MS).unref();
    print(`June's worker met a fault, and will try again: ${message}`);
  };
}
