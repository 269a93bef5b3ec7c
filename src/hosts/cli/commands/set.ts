import { isModelResult } from "../../../adapters/ai/is-result.js";
import type { Json } from "../../../core/data/value.js";
import { confirm } from "../answer.js";
import { commandLine, defineCommand } from "../command.js";
import { parseJson } from "../input.js";
import { idsAround } from "../patterns.js";
import { storeFlag, storeWords, withRun } from "../store.js";
import { note, oneLine, paint } from "../view/text.js";

export const command = defineCommand({
  args: ["<run>", "<step>", "<json>"],
  flags: storeFlag,
  run: ([runId, id, json], flags) =>
    withRun(flags, runId, async (store) => {
      const given = parseJson(json, `The result (text needs quotes: '"text"')`) as Json;
      const text = typeof given === "string" ? given : JSON.stringify(given);
      await store.correct(runId, id, given, (saved) =>
        isModelResult(saved) ? { ...saved, text, output: given } : given,
      );
      await confirm(store, runId, `Corrected ${id}, which the next start checks.`, flags);

      const around = (await store.rows(runId, "steps", idsAround(id))).map((row) => row.id);
      if (around.length === 0) return;
      const drop = commandLine("drop", runId, ...around, ...storeWords(flags));
      const warning = `If it is inside ${around.join(" and ")}, the saved result of that hides it until: ${drop}`;
      note(paint("yellow", oneLine(warning)));
    }),
});
