import type { TextStreamPart, ToolSet } from "ai";
import { errorInfo } from "../../core/data/errors.js";
import type { Source, StepPart } from "../../core/data/step-part.js";
import { isContinuation } from "./continuation.js";
import { toJson } from "./data.js";
import type { Journal } from "./journal.js";

/** What a part of the SDK's stream, in that turn, is as a `step.part`, if it is one. */
export function toStepPart(
  part: TextStreamPart<ToolSet>,
  turn: number,
  journal: Journal,
): StepPart | undefined {
  if (isContinuation(part)) return undefined;
  switch (part.type) {
    case "start-step":
      return turn > 0 ? { type: "next-turn" } : undefined;
    case "reasoning-delta":
      return part.text === "" ? undefined : { type: "reasoning", text: part.text };
    case "source": {
      const { type, providerMetadata: _, ...source } = part;
      return { type, source: toJson(source) as Source };
    }
    case "tool-call":
      return {
        type: "tool-call",
        toolCallId: part.toolCallId,
        toolName: part.toolName,
        input: toJson(part.input),
        ...(part.dynamic && { dynamic: true }),
        ...(part.providerExecuted && { providerExecuted: true }),
      };
    case "tool-error":
      return { type: "tool-error", toolCallId: part.toolCallId, error: errorInfo(part.error) };
    case "tool-output-denied":
    case "tool-result": {
      const { toolCallId } = part;
      // To the SDK, an approver's denial is the result that the journal answers the call with.
      const saved = journal.callIn(turn, toolCallId)?.output;
      const denial = saved?.type === "execution-denied" ? saved : undefined;
      if (denial || part.type !== "tool-result") {
        return {
          type: "tool-denied",
          toolCallId,
          ...(denial?.reason && { reason: denial.reason }),
        };
      }
      const output = toJson(part.output);
      return {
        type: "tool-result",
        toolCallId,
        output,
        ...(part.preliminary && { preliminary: true }),
      };
    }
    default:
      return undefined;
  }
}
