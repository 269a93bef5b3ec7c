import { keyOf } from "../../core/data/key.js";
import type { GenerateResult, OutputSpec } from "./types.js";

type Parse = (reply: { text: string }, context: object) => Promise<unknown>;

/**
 * A saved result, with its output as `spec` reads the reply today. A run's own is the same object
 * if that changes nothing. This rejects if `spec` now refuses the reply.
 */
export async function reparse(
  spec: OutputSpec<unknown>,
  saved: unknown,
  from: "run" | "cache",
): Promise<unknown> {
  const result = saved as GenerateResult<unknown>;
  const text = lastReplyOf(result);
  if (text === undefined) return saved;
  const parse = (): Promise<unknown> => parseReply(spec, text, result);
  const output = await parse();
  // A cached output may be that of any other transform.
  if (from === "cache") return { ...result, output };
  const key = keyIfStorable(output);
  // That is the transform's fault, which another reply would not mend. Saving it says what is wrong.
  if (key === undefined) return { ...result, output };
  // A schema that makes up a value, such as a random id, would change every resume.
  if (key === keyOf(result.output) || key !== keyOf(await parse())) return saved;
  return { ...result, output };
}

export function parseReply(
  spec: OutputSpec<unknown>,
  text: string,
  { usage, finishReason }: Pick<GenerateResult, "usage" | "finishReason">,
): Promise<unknown> {
  return (spec.parseCompleteOutput as Parse).call(spec, { text }, { usage, finishReason });
}

function keyIfStorable(output: unknown): string | undefined {
  try {
    return keyOf(output);
  } catch {
    return undefined;
  }
}

/** Under a `cacheKey` of the user's own, other work may have made the result. */
export function lastReplyOf(
  result: Partial<GenerateResult<unknown>> | undefined,
): string | undefined {
  const content = result?.messages?.findLast?.(({ role }) => role === "assistant")?.content;
  if (content === undefined || typeof content === "string") return content;
  return content.map((part) => (part.type === "text" ? part.text : "")).join("");
}
