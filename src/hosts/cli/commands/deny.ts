import { decide, decisionFlags } from "../answer.js";
import { defineCommand } from "../command.js";

export const command = defineCommand({
  args: ["<run>", "[wait]"],
  flags: decisionFlags,
  run: ([runId, wait], flags) => decide(flags, runId, wait, { approved: false }),
});
