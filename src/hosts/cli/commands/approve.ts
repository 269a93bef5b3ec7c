import { decide, decisionFlags } from "../answer.js";
import { defineCommand } from "../command.js";
import { parseJson } from "../input.js";

export const command = defineCommand({
  args: ["<run>", "[wait]"],
  flags: {
    input: { value: "<json>", help: "For a tool: the input to use in place of the model's" },
    ...decisionFlags,
  },
  run: ([runId, wait], { input, ...flags }) =>
    decide(flags, runId, wait, {
      approved: true,
      ...(input !== undefined && { input: parseJson(input, "--input") }),
    }),
});
