import type { ModelMessage, StepResult, ToolSet } from "ai";
import { toStorable } from "./data.js";
import type { Journal, ModelOutput } from "./journal.js";
import type { GenerateResult, ToolCall } from "./types.js";
import { totalUsage } from "./usage.js";

type Turn = StepResult<ToolSet>;

/** What separates the texts of two turns. */
export const TURN_BREAK = "\n\n";

/** Copies what is worth keeping out of the SDK's result, which holds contexts and raw bodies too. */
export function toResult<T>(
  turns: readonly Turn[],
  last: Turn,
  added: readonly ModelMessage[],
  output: T,
): GenerateResult<T> {
  const messages = toStorable([...added]);
  const { finishReason, rawFinishReason, providerMetadata } = last;
  const reasoningText = joined(turns.map((turn) => turn.reasoningText)) || undefined;
  return {
    text: joined(turns.map((turn) => turn.text)),
    output,
    toolCalls: toolCallsIn(messages),
    messages,
    finishReason,
    usage: totalUsage(turns),
    ...toStorable({
      sources: turns.flatMap((turn) => turn.sources),
      reasoningText,
      rawFinishReason,
      providerMetadata,
    }),
  };
}

function joined(texts: readonly (string | undefined)[]): string {
  return texts.filter(Boolean).join(TURN_BREAK);
}

function toolCallsIn(messages: readonly ModelMessage[]): ToolCall[] {
  const calls: ToolCall[] = [];
  for (const { content } of messages) {
    for (const part of typeof content === "string" ? [] : content) {
      if (part.type === "tool-call") {
        calls.push({ toolCallId: part.toolCallId, toolName: part.toolName, input: part.input });
      } else if (part.type === "tool-result") {
        const call = calls.findLast(({ toolCallId }) => toolCallId === part.toolCallId);
        if (call) Object.assign(call, outcomeOf(part.output));
      }
    }
  }
  return calls;
}

/** The calls of a loop that has no result. An input is the text that the model wrote. */
export function toolCallsSoFar(journal: Journal): ToolCall[] {
  return journal.allCalls.map(({ part: { toolCallId, toolName, input }, record = {} }) => {
    const { output, thrown } = record;
    const error =
      thrown && ("error" in thrown ? thrown.error.message : JSON.stringify(thrown.value));
    return { toolCallId, toolName, input, error, ...(output && outcomeOf(output)) };
  });
}

function outcomeOf(output: ModelOutput): Partial<ToolCall> {
  if (output.type === "execution-denied") return { denied: true };
  if (output.type === "error-text") return { error: output.value };
  if (output.type === "error-json") return { error: JSON.stringify(output.value) };
  return { output: output.value };
}
