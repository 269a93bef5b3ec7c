// Each prompt of a conversation begins as the one before did. So a long prompt is stored as what it
// adds to a recent one.
import * as Hash from "effect/Hash";
import type { Json } from "../data/value.js";
import type { Store } from "../ports/store.js";
import { type Prompts, promptsId, type Stem } from "./format.js";

const MIN_STEM_LENGTH = 2048;
/** What closes the JSON of one prompt is not in the next. */
const CLOSING_LENGTH = 32;
const SAMPLE_LENGTH = 64;
/** So many conversations can go on side by side in one run. */
const MAX_STEMS = 8;

/** Turns one start's prompts into entries. A stem with the chunk 0 is in the one being filled. */
export class PromptWriter {
  #stems: readonly Stem[];

  constructor(stems: readonly Stem[] = []) {
    this.#stems = stems;
  }

  /** The JSON of an entry of {@link Prompts}. `text` is the JSON of what the attempt asks. */
  entry(attempt: number, text: string): string {
    const length = text.length - CLOSING_LENGTH;
    if (length < MIN_STEM_LENGTH) return `[${attempt},${text}]`;
    const base = this.#stems.find((stem) => beginsWith(text, stem));
    const stem: Stem = [0, attempt, length, sampleOf(text, length), hashOf(text, length)];
    this.#stems = [stem, ...this.#stems.filter((it) => it !== base)].slice(0, MAX_STEMS);
    if (base === undefined) return `[${attempt},${text}]`;
    return JSON.stringify([attempt, text.slice(base[2]), base.slice(0, 3)]);
  }

  /** The entries so far have gone into this chunk. Gives the stems for a later start. */
  close(chunk: number): readonly Stem[] {
    return (this.#stems = this.#stems.map(([own, ...rest]) => [own || chunk, ...rest]));
  }
}

/** A rare false match only shows the inspector's reader another beginning. */
function beginsWith(text: string, [, , length, sample, hash]: Stem): boolean {
  return (
    length <= text.length && sampleOf(text, length) === sample && hashOf(text, length) === hash
  );
}

function sampleOf(text: string, length: number): number {
  return Hash.string(text.slice(length - SAMPLE_LENGTH, length));
}

function hashOf(text: string, length: number): number {
  return Hash.string(text.slice(0, length));
}

/** What the attempt with this number, which began in this chunk, asked. */
export async function readPrompt(
  store: Store,
  runId: string,
  chunk: number,
  attempt: number,
): Promise<Json | undefined> {
  const parts: string[] = [];
  const loaded = new Map<number, Prompts>();
  for (let length = Infinity; ;) {
    if (!loaded.has(chunk)) {
      const [row] = await store.rows(runId, "history", [promptsId(chunk)]);
      loaded.set(chunk, row ? (JSON.parse(row.text) as Prompts) : []);
    }
    const entry = loaded.get(chunk)?.find(([number]) => number === attempt);
    if (entry === undefined) return undefined;
    const [, asked, base] = entry;
    if (base === undefined) {
      return JSON.parse(
        JSON.stringify(asked).slice(0, length) + parts.toReversed().join(""),
      ) as Json;
    }
    parts.push((asked as string).slice(0, Math.max(length - base[2], 0)));
    [chunk, attempt, length] = [base[0] || chunk, base[1], Math.min(base[2], length)];
  }
}
