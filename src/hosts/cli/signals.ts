import { once } from "node:events";

/** Resolves at the next Ctrl-C or SIGTERM. */
export function stopSignal(): Promise<unknown> {
  return Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
}
