import { quote, UsageError } from "../../core/data/errors.js";
import type { Json } from "../../core/data/value.js";
import { isModelResult } from "./is-result.js";
import { lastReplyOf, parseReply, reparse } from "./reparse.js";
import type { GenerateResult, OutputSpec } from "./types.js";

const NO_USAGE = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };

/** The result of a call whose model had answered `given`. What it ran and used stays as in `saved`. */
export async function correct(
  spec: OutputSpec<unknown> | undefined,
  given: Json,
  saved: unknown,
): Promise<unknown> {
  const before: Partial<GenerateResult<unknown>> = isModelResult(saved) ? saved : {};
  const { toolCalls = [], messages = [], sources = [], usage = NO_USAGE } = before;
  const text = replyFor(spec, given);
  // Once the saved reply is the correction, it is read like any other.
  if (spec && lastReplyOf(before) === text) return reparse(spec, saved, "run");
  const result = {
    text,
    toolCalls,
    messages: [
      ...(messages.at(-1)?.role === "assistant" ? messages.slice(0, -1) : messages),
      { role: "assistant" as const, content: [{ type: "text" as const, text }] },
    ],
    finishReason: "stop" as const,
    usage,
    sources,
  };
  return { ...result, output: spec ? await parseReply(spec, text, result) : text };
}

/** The SDK has a model wrap a list or a choice in an object. */
function replyFor(spec: OutputSpec<unknown> | undefined, given: Json): string {
  if (spec?.name === "array") return JSON.stringify({ elements: given });
  if (spec?.name === "choice") return JSON.stringify({ result: given });
  if (spec && spec.name !== "text") return JSON.stringify(given);
  if (typeof given === "string") return given;
  throw new UsageError(`The call has no output schema, so it gives text, not ${quote(given)}.`);
}
