import * as Hash from "effect/Hash";
import type { Change } from "../data/snapshot.js";
import type { Store } from "../ports/store.js";
import {
  chunkId,
  type Entry,
  type Head,
  HEAD_ID,
  type LogChunk,
  promptsId,
  type TreeNode,
  VERSION,
} from "./format.js";
import { PromptWriter } from "./prompts.js";

/** A busy run saves a chunk as soon as it has this many entries, or prompts of this length. */
const CHUNK_ENTRIES = 4000;
const PROMPTS_LENGTH = 500_000;

/** A page of the tree as JSON text. */
export interface Page {
  readonly text: string;
  /** Tells whether the page has changed. A rare miss only leaves the inspector an older page. */
  readonly digest: string;
  /** Whether `text` says `"done"` for `"reused"`. */
  readonly reused: boolean;
}

/** Takes over `nodes`. */
export function toPage(nodes: readonly TreeNode[]): Page {
  const has = (status: TreeNode[3]): boolean => nodes.some((node) => node[3] === status);
  const reused = !has("done") && has("reused");
  for (const node of reused ? (nodes as unknown as unknown[][]) : []) {
    if (node[3] === "reused") node[3] = "done";
  }
  const text = JSON.stringify({ nodes });
  return { text, digest: `${text.length}:${Hash.string(text)}`, reused };
}

/** The head that earlier starts left, or undefined if this June must leave their history alone. */
export async function readHead(store: Store, runId: string): Promise<Head | undefined> {
  const [row] = await store.rows(runId, "history", [HEAD_ID]);
  if (row === undefined) return { version: VERSION, starts: 0, chunks: 0 };
  const head = JSON.parse(row.text) as Head;
  return head.version === VERSION ? head : undefined;
}

/** Turns one start's entries and trees into rows. Each batch ends with the head that names them. */
export class Writer {
  /** When the chunk that is being filled began. */
  #at = 0;
  #head: Head;
  #entries: Entry[] = [];
  #prompts: string[] = [];
  #promptsLength = 0;
  readonly #promptWriter: PromptWriter;
  readonly #save: (change: Change) => void;

  constructor(head: Head, save: (change: Change) => void) {
    this.#head = { ...head, starts: head.starts + 1 };
    this.#promptWriter = new PromptWriter(head.stems);
    this.#save = save;
  }

  /** Takes over `entry`, whose time since 1970 becomes an offset. */
  log(entry: Entry): void {
    // Before the entry and not after it, so that a prompt is in the same chunk as its attempt.
    if (this.#entries.length >= CHUNK_ENTRIES || this.#promptsLength >= PROMPTS_LENGTH) {
      this.flush();
    }
    if (this.#entries.length === 0) this.#at = entry[1];
    const fields = entry as unknown as unknown[];
    fields[1] = entry[1] - this.#at;
    if (fields.at(-1) === undefined) fields.pop();
    this.#entries.push(entry);
  }

  /** `text` is the JSON of what the attempt that has just been logged asks. */
  prompt(attempt: number, text: string): void {
    const entry = this.#promptWriter.entry(attempt, text);
    this.#prompts.push(entry);
    this.#promptsLength += entry.length;
  }

  flush(): void {
    if (this.#entries.length === 0) return;
    const log: LogChunk = { start: this.#head.starts, at: this.#at, log: this.#entries };
    const chunk = this.#append(JSON.stringify(log));
    if (this.#prompts.length > 0) this.#put(promptsId(chunk), `[${this.#prompts.join()}]`);
    const stems = this.#promptWriter.close(chunk);
    if (stems.length > 0) this.#head = { ...this.#head, stems };
    [this.#entries, this.#prompts, this.#promptsLength] = [[], [], 0];
    this.#put(HEAD_ID, JSON.stringify(this.#head));
  }

  /** Replaces the tree. A page that has not changed stays where it is. */
  tree(pages: readonly Page[]): void {
    const before = this.#head.tree?.pages ?? [];
    const after = pages.map(({ text, digest, reused }, at) => {
      const chunk = before[at]?.[1] === digest ? before[at][0] : this.#append(text);
      return reused ? ([chunk, digest, true] as const) : ([chunk, digest] as const);
    });
    for (const [at, [chunk]] of before.entries()) {
      if (after[at]?.[0] !== chunk) this.#put(chunkId(chunk), undefined);
    }
    this.#head = { ...this.#head, tree: { start: this.#head.starts, pages: after } };
    this.#put(HEAD_ID, JSON.stringify(this.#head));
  }

  #append(text: string): number {
    const chunks = this.#head.chunks + 1;
    this.#head = { ...this.#head, chunks };
    this.#put(chunkId(chunks), text);
    return chunks;
  }

  #put(id: string, text: string | undefined): void {
    this.#save({ table: "history", id, text });
  }
}
