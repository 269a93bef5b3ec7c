import type { ModelResponse, StreamPart } from "./sdk.js";

type Content = ModelResponse["content"];

/**
 * Gives each tool call of one reply an id of its own. Some servers send one id for all, or "", but
 * the SDK and the journal know a call by nothing else. The first call with an id keeps it.
 */
export class CallIds {
  readonly #taken = new Set<string>();
  /** For each id of the server's, the ids of the calls that came with it, in order. */
  readonly #own = new Map<string, string[]>();
  /** For each id of the server's, how many calls have begun to stream, and how many are whole. */
  readonly #begun = new Map<string, number>();
  readonly #whole = new Map<string, number>();
  readonly #streaming = new Map<string, string>();

  /** `part`, under the id of the call that it belongs to. */
  rename<Part extends StreamPart | Content[number]>(given: Part): Part {
    const part: StreamPart | Content[number] = given;
    switch (part.type) {
      case "tool-call":
        return { ...given, toolCallId: this.#next(this.#whole, part.toolCallId, part) };
      case "tool-input-start":
        this.#streaming.set(part.id, this.#next(this.#begun, part.id, part));
        return { ...given, id: this.#streaming.get(part.id) };
      case "tool-input-delta":
      case "tool-input-end":
        return { ...given, id: this.#streaming.get(part.id) ?? part.id };
      default:
        return given;
    }
  }

  #next(counts: Map<string, number>, id: string, call: { providerExecuted?: boolean }): string {
    // The provider matches the results of its own calls by the ids that it gave them.
    if (call.providerExecuted) {
      this.#taken.add(id);
      return id;
    }
    const position = counts.get(id) ?? 0;
    counts.set(id, position + 1);
    const own = this.#own.get(id) ?? [];
    this.#own.set(id, own);
    return (own[position] ??= this.#take(id));
  }

  #take(id: string): string {
    let free = id;
    for (let n = 2; this.#taken.has(free); n++) free = `${id || "call"}_${n}`;
    this.#taken.add(free);
    return free;
  }
}

export function withOwnCallIds(content: Content): Content {
  if (!content.some(({ type }) => type === "tool-call")) return content;
  const ids = new CallIds();
  return content.map((part) => ids.rename(part));
}
