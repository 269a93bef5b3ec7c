import type { GenerateResult } from "./types.js";

/** Whether a saved value is a model call's result, which its shape alone can tell. */
export function isModelResult(value: unknown): value is GenerateResult<unknown> {
  const { text, finishReason } = Object(value) as Record<string, unknown>;
  return typeof text === "string" && finishReason !== undefined;
}
