import type { ModelMessage, ToolResultPart } from "ai";
import type { GenerateResult } from "../../adapters/ai/types.js";
import { NO_RESULT, type UserMessage } from "./message.js";
import { type Entries, replyId, toldId, type Turn } from "./records.js";

/** The conversation that the last turn's reply answers. */
export function promptOf(turns: readonly Turn[], entries: Entries): ModelMessage[] {
  return turns.flatMap((turn) => {
    const { number, message } = turn;
    if (turn === turns.at(-1)) return asked(message.parts);
    const result = entries.value(replyId(number)) as GenerateResult | undefined;
    if (result) return [...asked(message.parts), ...result.messages, ...missingResults(result)];
    const told = (entries.value(toldId(number)) ?? []) as ModelMessage[];
    // With no reply at all, a file may be one that the provider refuses, and would in every turn.
    const parts = message.parts.filter(({ type }) => type === "text" || told.length > 0);
    return [...asked(parts), ...told];
  });
}

function asked(parts: UserMessage["parts"]): ModelMessage[] {
  const content = parts.map((part) =>
    part.type === "text"
      ? part
      : { type: part.type, data: part.url, mediaType: part.mediaType, filename: part.filename },
  );
  return content.length === 0 ? [] : [{ role: "user", content }];
}

/** The SDK refuses a prompt in which a call has no result, as that of a tool with no `execute` has. */
function missingResults({ messages }: GenerateResult): ModelMessage[] {
  const open = new Map<string, ToolResultPart>();
  for (const part of messages.flatMap(({ content }) =>
    Array.isArray(content) ? [...content] : [],
  )) {
    if (part.type === "tool-result") open.delete(part.toolCallId);
    if (part.type !== "tool-call" || part.providerExecuted) continue;
    const { toolCallId, toolName } = part;
    const output = { type: "error-text", value: NO_RESULT } as const;
    open.set(toolCallId, { type: "tool-result", toolCallId, toolName, output });
  }
  return open.size === 0 ? [] : [{ role: "tool", content: [...open.values()] }];
}
