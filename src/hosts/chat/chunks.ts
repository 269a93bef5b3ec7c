// The AI SDK's stream of chunks, as the difference between the parts that a page has and those that
// it should have. Only chunks that versions 6 and 7 both know are used.
import type { UIMessageChunk } from "ai";
import { hasOutcome, isProse, isTool, type Part, type ProsePart } from "./message.js";
import { toolNameOf, type ToolPart } from "./message.js";

/** What one page has of a reply. */
export class PageCopy {
  readonly #parts: Part[];
  /** The indexes of the texts that this stream has begun and not ended. */
  readonly #open = new Set<number>();

  constructor(parts: readonly Part[]) {
    this.#parts = [...parts];
  }

  /** The chunks that bring it up to `parts`, or undefined if that means taking something back. */
  update(parts: readonly Part[]): UIMessageChunk[] | undefined {
    if (!parts.every((part, at) => canBecome(this.#parts[at], part))) return undefined;
    return parts.flatMap((part, at): UIMessageChunk[] => {
      const had = this.#parts[at];
      if (had === part) return [];
      if (isProse(part)) return this.#prose(at, part);
      this.#parts[at] = part;
      if (isTool(part)) return toolChunks(had as ToolPart | undefined, part);
      if (part.type === "data-step") return isSame(had, part) ? [] : [part];
      if (had) return [];
      return [part.type === "step-start" ? { type: "start-step" } : part];
    });
  }

  #prose(at: number, part: ProsePart): UIMessageChunk[] {
    const had = this.#parts[at] as ProsePart | undefined;
    const { type, text, state } = part;
    const id = String(at);
    const chunks: UIMessageChunk[] = [];
    const delta = text.slice(had?.text.length);
    if (had === undefined) {
      this.#open.add(at);
      chunks.push({ type: `${type}-start`, id });
    }
    if (!this.#open.has(at)) return [];
    if (text.length >= (had?.text.length ?? 0)) this.#parts[at] = part;
    if (delta !== "") chunks.push({ type: `${type}-delta`, id, delta });
    if (state === "done" && this.#open.delete(at)) chunks.push({ type: `${type}-end`, id });
    return chunks;
  }
}

/** The page's text may be ahead, since it is sent before it is saved. */
function canBecome(had: Part | undefined, part: Part): boolean {
  if (had === undefined || had === part) return true;
  if (had.type !== part.type) return false;
  if (isTool(part)) return (had as ToolPart).toolCallId === part.toolCallId;
  if (!isProse(part)) return true;
  const { text } = had as ProsePart;
  return typeof text === "string" && (part.text.startsWith(text) || text.startsWith(part.text));
}

function toolChunks(had: ToolPart | undefined, part: ToolPart): UIMessageChunk[] {
  if (had?.state === part.state && hasOutcome(had)) return [];
  const { toolCallId, input, providerExecuted, approval } = part;
  const chunks: UIMessageChunk[] = [];
  const isRunningAgain = part.state === "input-available" && had?.state !== part.state;
  if (had === undefined || isRunningAgain || !isSame(had.input, input)) {
    const dynamic = part.type === "dynamic-tool" || undefined;
    const call = { toolCallId, toolName: toolNameOf(part), input, providerExecuted, dynamic };
    chunks.push({ type: "tool-input-available", ...call });
  }
  // A page keeps the decision that it has made, and needs a request only to have one to show as denied.
  const isAsked =
    part.state === "output-denied" ? had?.approval : had?.approval?.id === approval?.id;
  if (approval && !isAsked) {
    const { id: approvalId, descriptor: approvalDescriptor } = approval;
    chunks.push({ type: "tool-approval-request", toolCallId, approvalId, approvalDescriptor });
  }
  if (part.state === "output-available") {
    const { output, preliminary } = part;
    chunks.push({ type: "tool-output-available", toolCallId, output, preliminary });
  } else if (part.state === "output-error") {
    chunks.push({ type: "tool-output-error", toolCallId, errorText: part.errorText });
  } else if (part.state === "output-denied") {
    chunks.push({ type: "tool-output-denied", toolCallId });
  }
  return chunks;
}

function isSame(a: unknown, b: unknown): boolean {
  return a === b || JSON.stringify(a) === JSON.stringify(b);
}
