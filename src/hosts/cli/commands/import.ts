import { type Snapshot, snapshotToRows } from "../../../core/data/snapshot.js";
import { decodeValue, type Stored } from "../../../core/data/value.js";
import { defineCommand } from "../command.js";
import { readJson } from "../input.js";
import { createRun, storeFlag, withStore } from "../store.js";
import { count, note, oneLine } from "../view/text.js";

/** It is read as one string, and V8 has none that is much longer. */
const MAX_FILE_BYTES = 500 * 2 ** 20;

export const command = defineCommand({
  args: ["<file>", "<new-run>"],
  flags: storeFlag,
  async run([file, runId], flags) {
    const snapshot = readJson(file, MAX_FILE_BYTES) as Snapshot & { input?: Stored };
    const steps = snapshotToRows(snapshot).filter(({ table }) => table === "steps");
    const input = decodeValue(snapshot.input ?? {});
    await withStore(flags, (store) => createRun(store, runId, { snapshot, input }));
    note(`Imported ${count(steps.length, "step")} as ${oneLine(runId)}.`);
  },
});
