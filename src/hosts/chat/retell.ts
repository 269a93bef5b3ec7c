import type { ModelMessage, TextPart, ToolCallPart } from "ai";
import type { CallRecord, Journal, ModelOutput } from "../../adapters/ai/journal.js";
import { isTool, NO_RESULT, type Part, toolNameOf, type ToolPart } from "./message.js";

/**
 * What the model is told of a reply that was cut short: the text that was shown, and what became of
 * each call. Outcomes come from the journal, since a page may be shown other ones than a model is.
 */
export function retell(parts: readonly Part[], journal: Journal): ModelMessage[] {
  return roundsOf(parts).flatMap((round, number) => {
    const texts = round.flatMap((part): TextPart[] =>
      part.type === "text" && part.text.trim() ? [{ type: "text", text: part.text }] : [],
    );
    const calls = round.filter(isTool).filter((part) => !part.providerExecuted);
    const results = calls.map((part) => ({
      type: "tool-result" as const,
      toolCallId: part.toolCallId,
      toolName: toolNameOf(part),
      output: outputOf(part, journal.callIn(number, part.toolCallId)),
    }));
    const messages: ModelMessage[] = [
      { role: "assistant", content: [...texts, ...calls.map(toCall)] },
      { role: "tool", content: results },
    ];
    return messages.filter(({ content }) => content.length > 0);
  });
}

function roundsOf(parts: readonly Part[]): Part[][] {
  const rounds: Part[][] = [];
  for (const part of parts) {
    if (part.type === "step-start") rounds.push([]);
    else rounds.at(-1)?.push(part);
  }
  return rounds;
}

function toCall(part: ToolPart): ToolCallPart {
  const { toolCallId, input } = part;
  // The input of an invalid call may be any text, and providers take only objects.
  const sent = typeof input === "object" && input !== null ? input : {};
  return { type: "tool-call", toolCallId, toolName: toolNameOf(part), input: sent };
}

function outputOf(part: ToolPart, { output, thrown }: CallRecord = {}): ModelOutput {
  if (output) return output;
  if (thrown && "error" in thrown) return { type: "error-text", value: thrown.error.message };
  if (part.state === "output-denied") {
    return { type: "execution-denied", reason: part.approval.reason };
  }
  return { type: "error-text", value: part.errorText ?? NO_RESULT };
}
