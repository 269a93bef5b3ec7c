import { UsageError } from "../../../core/data/errors.js";
import type { RunSummary, Store } from "../../../core/ports/store.js";
import { hasEnded } from "../../../core/store/runs.js";
import { ageFlag } from "../amounts.js";
import { defineCommand } from "../command.js";
import { isJob } from "../job.js";
import { storeFlag, withRun, withStore } from "../store.js";
import { note, oneLine } from "../view/text.js";

export const command = defineCommand({
  args: ["[run]..."],
  flags: {
    "max-age": {
      value: "<age>",
      help: 'Delete each run of "june run" that ended this long ago, as in 30d',
    },
    ...storeFlag,
  },
  async run([runIds], flags) {
    const maxAgeMs = ageFlag("max-age", flags["max-age"]);
    const hasIds = runIds.length > 0;
    if (hasIds === (maxAgeMs !== undefined)) {
      throw new UsageError("Give either the runs to delete, or an age, as in --max-age 30d.");
    }
    if (maxAgeMs !== undefined) return withStore(flags, (store) => removeOld(store, maxAgeMs));
    for (const runId of runIds) await withRun(flags, runId, (store) => remove(store, runId));
  },
});

/** A program's run may have ended and still be needed, as a chat is between its turns. */
async function removeOld(store: Store, maxAgeMs: number): Promise<void> {
  const endedBy = Date.now() - maxAgeMs;
  const isOld = ({ input, status, updatedAt }: RunSummary): boolean =>
    isJob(input) && hasEnded(status) && updatedAt <= endedBy;
  const old = (await store.list()).filter(isOld);
  for (const { runId } of old) {
    // It may have been resumed or deleted while those before it were being deleted.
    if ((await store.list({ runId })).some(isOld)) await remove(store, runId);
  }
  if (old.length === 0) note('No run of "june run" ended that long ago.');
}

async function remove(store: Store, runId: string): Promise<void> {
  await store.remove(runId);
  note(`Deleted ${oneLine(runId)}.`);
}
