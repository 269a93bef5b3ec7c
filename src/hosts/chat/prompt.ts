import type { ModelMessage, ToolResultPart } from "ai";
import type { GenerateResult } from "../../adapters/ai/types.js";
import { NO_RESULT, type UserMessage } from "./message.js";
import { type Entries, replyId, toldId } from "./records.js";

/** The conversation that the last turn's reply answers. */
export function promptOf(messages: readonly UserMessage[], entries: Entries): ModelMessage[] {
  const prompt = messages.flatMap((message, at) =>
    at === messages.length - 1 ? asked(message.parts) : exchanged(at + 1, message, entries),
  );
  return prompt.map(asPlainText);
}

function exchanged(turn: number, { parts }: UserMessage, entries: Entries): ModelMessage[] {
  const result = entries.value(replyId(turn)) as GenerateResult | undefined;
  if (result) return [...asked(parts), ...result.messages, ...missingResults(result)];
  const told = (entries.value(toldId(turn)) ?? []) as ModelMessage[];
  // With no reply at all, a file may be one that the provider refuses, and would in every turn.
  return [...asked(parts.filter(({ type }) => type === "text" || told.length > 0)), ...told];
}

/** The SDK validates the whole prompt in each turn, and a string much faster than a list of parts. */
function asPlainText(message: ModelMessage): ModelMessage {
  const [part, ...others] = Array.isArray(message.content) ? message.content : [];
  const isPlain = part?.type === "text" && !part.providerOptions && others.length === 0;
  return isPlain ? ({ ...message, content: part.text } as ModelMessage) : message;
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
