import { TURN_BREAK } from "../../adapters/ai/result.js";
import type { RunEvent } from "../../core/data/events.js";
import type { Source, StepPart } from "../../core/data/step-part.js";
import type { Draft } from "./edits.js";
import { isProse, type Part, type ProsePart } from "./message.js";
import { StepWriter } from "./step-writer.js";
import { type Approvals, ToolWriter } from "./tool-writer.js";

type Prose = ProsePart["type"];

/**
 * Writes a run's events into the parts of its reply. A round is one request to the model, and begins
 * with a `step-start` part. A resumed call reports its saved rounds again, which adds only what they lack.
 */
export class ReplyWriter {
  readonly #draft: Draft;
  readonly #id: string;
  readonly #tools: ToolWriter;
  readonly #steps: StepWriter;
  #round = -1;
  /** How many characters of each kind the round has, which the call has yet to report again. */
  #known: Record<Prose, number> = { text: 0, reasoning: 0 };
  #hasText = false;
  #gap = "";

  constructor(draft: Draft, id: string) {
    this.#draft = draft;
    this.#id = id;
    this.#tools = new ToolWriter(draft, id);
    this.#steps = new StepWriter(draft);
  }

  /** Takes back the rounds that were not saved, and the approvals that are not open. */
  rewind(savedRounds: number, approvals: Approvals): void {
    this.#draft.edit(this.#startOf(savedRounds));
    this.#tools.keepApprovals(approvals);
  }

  onEvent(event: RunEvent): void {
    if ("wait" in event) {
      this.#tools.onWait(event, this.#steps.placeOf(event.wait.stepId));
    }
    if (event.id !== this.#id) return this.#steps.onEvent(event);
    if (event.type === "step.part") this.#onPart(event.part);
    else if (event.type === "step.delta") {
      this.#write("text", event.text.slice(this.#gap.length));
      this.#hasText = true;
      this.#gap = "";
    } else if (event.type === "step.started") {
      this.#hasText = false;
      this.#enter(0);
    }
  }

  #onPart(part: StepPart): void {
    if (part.type === "next-turn") return this.#enter(this.#round + 1);
    if (part.type === "reasoning") return this.#write("reasoning", part.text);
    if (part.type === "source") return this.#addSource(part.source);
    if (part.type === "tool-steps") return this.#steps.open(part);
    if (part.type === "tool-call") this.#endProse();
    this.#tools.onPart(part, this.#startOf(this.#round), this.#startOf(this.#round + 1));
  }

  #enter(round: number): void {
    this.#round = round;
    this.#gap = this.#hasText ? TURN_BREAK : "";
    this.#known = { text: 0, reasoning: 0 };
    for (const part of this.#inRound().filter(isProse)) this.#known[part.type] += part.text.length;
    if (this.#startOf(round) < this.#draft.parts.length) return;
    this.#endProse();
    this.#draft.add({ type: "step-start" });
  }

  #write(type: Prose, reported: string): void {
    const text = reported.slice(this.#known[type]);
    this.#known[type] -= reported.length - text.length;
    if (text === "") return;
    const at = this.#openProse();
    if (this.#draft.parts[at]?.type === type) return this.#draft.edit(at, text);
    this.#endProse();
    this.#draft.add({ type, text, state: "streaming" });
  }

  #endProse(): void {
    const at = this.#openProse();
    if (at >= 0) this.#draft.edit(at, { ...(this.#draft.parts[at] as ProsePart), state: "done" });
  }

  /** Only the last text or reasoning can be open. */
  #openProse(): number {
    const at = this.#draft.parts.findLastIndex(isProse);
    return (this.#draft.parts[at] as ProsePart | undefined)?.state === "streaming" ? at : -1;
  }

  #addSource({ id: sourceId, sourceType, ...fields }: Source): void {
    if (this.#inRound().some((part) => "sourceId" in part && part.sourceId === sourceId)) return;
    this.#draft.add({ type: `source-${sourceType}`, sourceId, ...fields } as Part);
  }

  #inRound(): Part[] {
    return this.#draft.parts.slice(this.#startOf(this.#round), this.#startOf(this.#round + 1));
  }

  /** The index of the round's first part, or the end if it has not begun. */
  #startOf(round: number): number {
    const { parts } = this.#draft;
    const starts = parts.flatMap(({ type }, at) => (type === "step-start" ? [at] : []));
    return starts[round] ?? parts.length;
  }
}
