import { commandLine } from "./command.js";
import { optionWords, type RunFlags } from "./run-flags.js";
import { type StoreFlag, storeWords } from "./store.js";

/** The line that goes on with a run that `june run` started, with the same store and options. */
export function resumeCommand(runId: string, flags: StoreFlag & RunFlags): string {
  return commandLine("resume", runId, ...storeWords(flags), ...optionWords(flags));
}
