import { isProse, type Part } from "./message.js";

/** A change to a reply's parts: cut them off at an index, set the part there, or add to its text. */
export type Edit = readonly [at: number, change?: Part | string];

/** Changes the list in place, but never a part, which a stream may remember having sent. */
export function applyEdit(parts: Part[], [at, change]: Edit): void {
  if (change === undefined) parts.length = at;
  else parts[at] = typeof change === "string" ? withText(parts[at] as Part, change) : change;
}

function withText(part: Part, text: string): Part {
  if (part.type === "data-step") {
    return { ...part, data: { ...part.data, text: part.data.text + text } };
  }
  return isProse(part) ? { ...part, text: part.text + text } : part;
}

/** The parts of a reply that is being written, and the edits that are not saved yet. */
export class Draft {
  readonly #parts: Part[];
  #unsaved: Edit[] = [];

  constructor(parts: readonly Part[]) {
    this.#parts = [...parts];
  }

  get parts(): readonly Part[] {
    return this.#parts;
  }

  edit(...edit: Edit): void {
    applyEdit(this.#parts, edit);
    const [at, change] = edit;
    const [lastAt, last] = this.#unsaved.at(-1) ?? [];
    if (at === lastAt && typeof change === "string" && typeof last === "string") {
      this.#unsaved.splice(-1, 1, [at, last + change]);
    } else this.#unsaved.push(edit);
  }

  /** Gives the index of the new part. */
  add(part: Part): number {
    this.edit(this.#parts.length, part);
    return this.#parts.length - 1;
  }

  takeUnsaved(): Edit[] {
    return this.#unsaved.splice(0);
  }
}
