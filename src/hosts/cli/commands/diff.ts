import { defineCommand, jsonFlag } from "../command.js";
import { groupBy, patternsOf } from "../patterns.js";
import { chooseSteps, type Difference, differences, resultsOf, stepsFlag } from "../results.js";
import { snapshotOf, storeFlag, withStore } from "../store.js";
import { sideBySide } from "../view/side-by-side.js";
import { count, note, oneLine, print, showJson, table } from "../view/text.js";

const MAX_SHOWN = 10;
const MAX_FIELDS = 5;

interface Comparison {
  readonly id: string;
  readonly state: "same" | "changed" | "added" | "removed";
  readonly fields: readonly Difference[];
}

export const command = defineCommand({
  args: ["<run>", "<other-run>"],
  flags: {
    ...stepsFlag,
    all: { help: `Show every step that differs, and not the first ${MAX_SHOWN}` },
    ...storeFlag,
    ...jsonFlag,
  },
  run: ([runId, otherId], flags) =>
    withStore(flags, async (store) => {
      const before = resultsOf(await snapshotOf(store, runId));
      const after = resultsOf(await snapshotOf(store, otherId));
      const ids = chooseSteps(new Set([...before.keys(), ...after.keys()]), flags.steps);
      const steps = ids.map((id): Comparison => {
        const fields = differences(before.get(id), after.get(id));
        if (!before.has(id)) return { id, state: "added", fields };
        if (!after.has(id)) return { id, state: "removed", fields };
        return { id, state: fields.length > 0 ? "changed" : "same", fields };
      });
      const differing = steps.filter(({ state }) => state !== "same");
      if (flags.json) {
        const rows = differing.map(({ id, state }) => ({
          id,
          state,
          before: before.get(id),
          after: after.get(id),
        }));
        return print(showJson({ same: steps.length - differing.length, steps: rows }));
      }

      const shown = flags.all ? differing : differing.slice(0, MAX_SHOWN);
      for (const { id, state, fields } of shown) {
        print(`${sideBySide(state === "changed" ? id : `${id}  (${state})`, fields)}\n`);
      }
      if (steps.length > 0) print(byPattern(steps));
      const sides =
        differing.length > 0 ? `, with ${runId} on the left and ${otherId} on the right` : "";
      note(oneLine(`${count(differing.length)} of ${count(steps.length, "step")} differ${sides}.`));
      if (shown.length < differing.length) {
        note(`These are the first ${MAX_SHOWN}. --all shows the rest, and --steps chooses some.`);
      }
    }),
});

function byPattern(steps: readonly Comparison[]): string {
  const patternOf = patternsOf(steps.map(({ id }) => id));
  const rows = Array.from(
    groupBy(steps, ({ id }) => patternOf(id)),
    ([pattern, group]) => {
      const states = Array.from(
        groupBy(group, ({ state }) => state),
        ([state, { length }]) => `${count(length)} ${state}`,
      );
      const changes = group.flatMap(({ state, fields }) => (state === "changed" ? fields : []));
      const fields = [...groupBy(changes, ({ field }) => field)]
        .filter(([field]) => field !== "result")
        .toSorted(([, a], [, b]) => b.length - a.length)
        .slice(0, MAX_FIELDS)
        .map(([field, { length }]) => `${field.replace(/^result\./, "")} in ${count(length)}`);
      return [pattern, states.join(", "), fields.join(", ")];
    },
  );
  return table(rows);
}
