/** The completions of a run that its driver must look at once React is idle. */
export class Completions {
  /** Those that have nothing unfinished under them. */
  readonly emptied = new Set<Completion>();
  /** Those that have opened, or whose finished steps have changed. */
  readonly changed = new Set<Completion>();

  report(): void {
    if (this.changed.size === 0) return;
    for (const completion of this.changed) completion.report();
    this.changed.clear();
  }

  /** Closes those that are empty now, but for the `heldUp`. Gives whether there were any. */
  closeEmptied(heldUp: ReadonlySet<Completion | undefined>): boolean {
    if (this.emptied.size === 0) return false;
    const closing = [...this.emptied].filter((each) => !heldUp.has(each));
    for (const each of closing) each.close();
    return closing.length > 0;
  }
}

/** The component that a completion belongs to. */
export interface CompletionOwner {
  /** All under it has finished, or it has more to do. The same may be said twice. */
  onChange(finished: boolean): void;
  /** Whether new steps under it must not start yet. */
  isEarly?(): boolean;
}

/**
 * Knows when everything rendered under it has finished. It counts its unfinished claims and inner
 * completions, and the driver closes it once the count is zero and React has rendered every result.
 */
export class Completion {
  owner: CompletionOwner | undefined;
  readonly #parent: Completion | undefined;
  readonly #all: Completions;
  #unfinished = 0;
  #open = false;

  constructor(parent: Completion | undefined, all: Completions) {
    this.#parent = parent;
    this.#all = all;
  }

  get isEarly(): boolean {
    return this.owner?.isEarly?.() === true || this.#parent?.isEarly === true;
  }

  count(by: number): void {
    this.#unfinished += by;
    if (this.#unfinished === 0) this.#all.emptied.add(this);
    else this.#all.emptied.delete(this);
    if (this.#open) return;
    this.#open = true;
    this.#parent?.count(1);
    this.#all.changed.add(this);
  }

  /** Counts something that is no step as unfinished, until the function that it gives is called. */
  keepOpen(): () => void {
    this.count(1);
    return () => this.count(-1);
  }

  /** Finished steps under it have come, gone or moved. If it is open, it will see that as it closes. */
  touch(): void {
    if (this.#open) return;
    this.#all.changed.add(this);
    this.#parent?.touch();
  }

  report(): void {
    this.owner?.onChange(!this.#open);
  }

  /** The parent can close a round later at the earliest, when what this unlocks has been rendered. */
  close(): void {
    this.#all.emptied.delete(this);
    this.#open = false;
    this.report();
    this.#parent?.count(-1);
  }
}
