import type { ModelMessage, TextPart, ToolCallPart, ToolResultPart } from "ai";
import type { GenerateResult } from "../../adapters/ai/types.js";
import { decodeValue } from "../../core/data/value.js";
import { isTool, type Part, shownParts, toolNameOf, type ToolPart } from "./message.js";
import { type Entries, replyId, type Turn } from "./records.js";

/** The conversation that the last turn's reply answers. */
export function promptOf(turns: readonly Turn[], entries: Entries): ModelMessage[] {
  return turns.flatMap((turn) => {
    if (turn === turns.at(-1)) return asked(turn.message.parts);
    const replied = repliedIn(turn, entries);
    // A file that the provider refused would fail every later turn too.
    const isSuspect = turn.reply.status === "failed" && replied.length === 0;
    const parts = turn.message.parts.filter(({ type }) => type === "text" || !isSuspect);
    return [...asked(parts), ...replied];
  });
}

function asked(parts: Turn["message"]["parts"]): ModelMessage[] {
  const content = parts.map((part) =>
    part.type === "text"
      ? part
      : { type: part.type, data: part.url, mediaType: part.mediaType, filename: part.filename },
  );
  return content.length === 0 ? [] : [{ role: "user", content }];
}

/** A reply that was cut short is told as it was shown, so that the model knows which tools have run. */
function repliedIn({ number, reply }: Turn, entries: Entries): ModelMessage[] {
  const entry = entries.get(replyId(number));
  const result = entry && (decodeValue(entry) as GenerateResult);
  // The SDK refuses a prompt in which a call has no result.
  const isWhole = result?.toolCalls.every((it) => "output" in it || "error" in it || it.denied);
  return result && isWhole ? result.messages : roundsOf(shownParts(reply)).flatMap(toMessages);
}

function roundsOf(parts: readonly Part[]): Part[][] {
  const rounds: Part[][] = [];
  for (const part of parts) {
    if (part.type === "step-start") rounds.push([]);
    else rounds.at(-1)?.push(part);
  }
  return rounds;
}

function toMessages(round: readonly Part[]): ModelMessage[] {
  const calls = round.filter(isTool).filter((part) => !part.providerExecuted);
  const texts = round.flatMap((part): TextPart[] =>
    part.type === "text" && part.text.trim() ? [{ type: "text", text: part.text }] : [],
  );
  const messages: ModelMessage[] = [
    { role: "assistant", content: [...texts, ...calls.map(toCall)] },
    { role: "tool", content: calls.map(toResult) },
  ];
  return messages.filter(({ content }) => content.length > 0);
}

function toCall(part: ToolPart): ToolCallPart {
  const { toolCallId, input } = part;
  // The input of an invalid call may be any text, and providers take only objects.
  const sent = typeof input === "object" && input !== null ? input : {};
  return { type: "tool-call", toolCallId, toolName: toolNameOf(part), input: sent };
}

function toResult(part: ToolPart): ToolResultPart {
  const { toolCallId } = part;
  return { type: "tool-result", toolCallId, toolName: toolNameOf(part), output: outputOf(part) };
}

function outputOf(part: ToolPart): ToolResultPart["output"] {
  if (part.state === "output-error") return { type: "error-text", value: part.errorText };
  if (part.state !== "output-available") {
    return { type: "execution-denied", reason: part.approval?.reason };
  }
  return { type: "json", value: part.output } as ToolResultPart["output"];
}
