import type { RunEvent } from "../../core/data/events.js";
import type { StepPart } from "../../core/data/step-part.js";
import type { Draft } from "./edits.js";
import type { ChatStep, Part } from "./message.js";

export type StepPlace = Pick<ChatStep, "toolCallId" | "name">;
type StepData = Extract<Part, { type: "data-step" }>;

/** Writes the steps inside a reply's tools, each as a `data-step` part. No result or error is shown. */
export class StepWriter {
  readonly #draft: Draft;
  /** The ids of tool calls, by what the ids of their steps start with. */
  readonly #calls = new Map<string, string>();
  /** The indexes of their parts, by step id. */
  readonly #indexes = new Map<string | undefined, number>();

  constructor(draft: Draft) {
    this.#draft = draft;
  }

  open({ prefix, toolCallId }: Extract<StepPart, { type: "tool-steps" }>): void {
    this.#calls.set(prefix, toolCallId);
    for (const [at, part] of this.#draft.parts.entries()) {
      if (part.type === "data-step") this.#indexes.set(part.id, at);
    }
  }

  placeOf(stepId: string): StepPlace | undefined {
    for (const [prefix, toolCallId] of this.#calls) {
      if (stepId.startsWith(prefix)) return { toolCallId, name: stepId.slice(prefix.length) };
    }
    return undefined;
  }

  onEvent(event: RunEvent): void {
    const id = "wait" in event ? event.wait.stepId : event.id;
    const place = id === undefined ? undefined : this.placeOf(id);
    if (place === undefined) return;
    let at = this.#indexes.get(id);
    if (at === undefined) {
      const kind = "kind" in event ? event.kind : "wait" in event ? event.wait.kind : undefined;
      if (kind === undefined) return;
      const data: ChatStep = { ...place, kind, status: "queued", text: "", toolCalls: [] };
      at = this.#draft.add({ type: "data-step", id, data });
      this.#indexes.set(id, at);
    }
    if (event.type === "step.delta") return this.#draft.edit(at, event.text);
    const part = this.#draft.parts[at] as StepData;
    const changed = changesOf(event, part.data);
    if (changed) this.#draft.edit(at, { ...part, data: { ...part.data, ...changed } });
  }
}

function changesOf(event: RunEvent, step: ChatStep): Partial<ChatStep> | undefined {
  switch (event.type) {
    // Each attempt reports all that it has, from the top.
    case "step.started":
      return { status: "running", text: "", toolCalls: [] };
    case "step.part":
      return withPart(step, event.part);
    case "wait.requested":
      return { status: "waiting" };
    case "step.finished":
    case "step.reused":
      return { status: "done" };
    case "step.failed":
      return { status: "failed" };
    case "step.aborted":
      return { status: "aborted" };
    default:
      return undefined;
  }
}

function withPart({ toolCalls }: ChatStep, part: StepPart): Partial<ChatStep> | undefined {
  if (part.type === "tool-call") {
    const { toolCallId, toolName, input } = part;
    return { toolCalls: [...toolCalls, { toolCallId, toolName, input }] };
  }
  if (part.type !== "tool-result") return undefined;
  const last = toolCalls.findLast(({ toolCallId }) => toolCallId === part.toolCallId);
  return { toolCalls: toolCalls.map((it) => (it === last ? { ...it, output: part.output } : it)) };
}
