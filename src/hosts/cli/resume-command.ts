import { type Head, HEAD_ID } from "../../core/history/format.js";
import type { Store } from "../../core/ports/store.js";
import { commandLine } from "./command.js";
import { optionWords, type RunFlags } from "./run-flags.js";
import { type StoreFlag, storeWords } from "./store.js";

/** The line that goes on with a run that `june run` started, with the same store and options. */
export function resumeCommand(runId: string, flags: StoreFlag & RunFlags): string {
  return commandLine("resume", runId, ...storeWords(flags), ...optionWords(flags));
}

/** The same line for a command that has no options of a run: with those of the run's last start, and `more`. */
export async function resumeAsBefore(
  store: Store,
  runId: string,
  flags: StoreFlag,
  ...more: string[]
): Promise<string> {
  const [head] = await store.rows(runId, "history", [HEAD_ID]);
  const last = head && (JSON.parse(head.text) as Head).flags;
  return commandLine("resume", runId, ...storeWords(flags), ...new Set([...(last ?? []), ...more]));
}
