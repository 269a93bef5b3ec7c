import { quote, UsageError } from "../data/errors.js";
import { change, type StepEntry } from "../data/snapshot.js";
import { checkSize, decodeValue, encodeValue, type Json } from "../data/value.js";
import type { Gateway } from "./gateway.js";
import { replacePause } from "./pieces.js";
import { recordsOf } from "./rows.js";
import { dueBy, notFound } from "./runs.js";
import { transactUndriven } from "./undriven.js";

/** A correction answers what the step asked last, so it takes the key of a failure before a result's. */
export function correct(
  gateway: Gateway,
  runId: string,
  id: string,
  correction: Json,
  preview: (saved: unknown) => unknown,
): Promise<void> {
  const selection = { tables: ["steps", "pauses"], ids: [id] } as const;
  return transactUndriven(gateway, runId, selection, (found, now) => {
    if (!found) throw notFound(runId);
    const saved = recordsOf("steps", found.rows).get(id);
    const pause = recordsOf("pauses", found.rows).get(id);
    const asked = pause ? pause.failure && pause : saved;
    if (asked === undefined) {
      throw new UsageError(
        `Run ${quote(runId)} has no result or caught failure of a step ${quote(id)} to correct. ` +
          "If the step is unfinished, let it finish first.",
      );
    }
    const before = asked.cacheKey === saved?.cacheKey ? saved : undefined;
    const entry: StepEntry = {
      cacheKey: asked.cacheKey,
      parts: before?.parts,
      ...encodeValue(preview(before && decodeValue(before))),
      usage: before?.usage,
      // An entry of June 0.1 is known by having no time, and only then matched by its former key.
      at: before && before.at === undefined ? undefined : now,
      cached: before?.cached,
      final: asked.final,
      correction,
    };
    const saving = change("steps", id, entry);
    checkSize(saving.text ?? "", `The correction of step ${quote(id)}`);
    // A pause's waits are closed when the step is reached.
    const left = pause?.waits.length
      ? { cacheKey: pause.cacheKey, state: {}, waits: pause.waits }
      : undefined;
    return { run: dueBy(found.run, now), changes: [saving, ...replacePause(id, pause, left)] };
  });
}
