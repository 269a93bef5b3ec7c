import { quote, UsageError } from "../../../core/data/errors.js";
import type { Snapshot } from "../../../core/data/snapshot.js";
import { BATCH_KEY } from "../../../core/data/wait.js";
import { confirm } from "../answer.js";
import { defineCommand } from "../command.js";
import { select } from "../patterns.js";
import { snapshotOf, storeFlag, withRun } from "../store.js";
import { count, note, oneLine, paint } from "../view/text.js";

export const command = defineCommand({
  args: ["<run>", "<step>..."],
  flags: storeFlag,
  run: ([runId, words], flags) =>
    withRun(flags, runId, async (store) => {
      const hasPattern = words.some((word) => word.includes("*"));
      const ids = hasPattern
        ? expand(runId, words, await snapshotOf(store, runId))
        : [...new Set(words)];
      await store.drop(runId, ids);
      await confirm(store, runId, `Dropped ${count(ids.length, "step")}.`, flags);
    }),
});

/** A pattern passes over final steps: an effect is repeated only if it is named. */
function expand(runId: string, words: readonly string[], snapshot: Snapshot): string[] {
  const { steps, pauses = {}, waits = {}, answers = {}, retries = {} } = snapshot;
  const early = Object.keys(answers).filter((id) => !Object.hasOwn(waits, id));
  const saved = new Set([
    ...[steps, pauses, retries].flatMap(Object.keys),
    ...Object.values(waits).map(({ stepId }) => stepId),
    ...early,
  ]);
  const matched = words.flatMap((word) => {
    const ids = select(word, saved);
    // A pending batch has been paid for, and is no step of the workflow's.
    if (ids.length > 0) {
      return ids.filter((id) => id === word || pauses[id]?.cacheKey !== BATCH_KEY);
    }
    throw new UsageError(
      `No step of run ${quote(runId)} matches ${quote(word)}, so nothing was dropped.`,
    );
  });
  const named = new Set(words);
  const isSpared = (id: string): boolean =>
    !named.has(id) && Boolean(steps[id]?.final || pauses[id]?.final);
  const spared = [...new Set(matched)].filter(isSpared);
  if (spared.length > 0) {
    const warning = `Kept ${count(spared.length, "final step")}, such as ${spared[0]}. To repeat one, give its whole id.`;
    note(paint("yellow", oneLine(warning)));
  }
  return [...new Set(matched)].filter((id) => !isSpared(id));
}
