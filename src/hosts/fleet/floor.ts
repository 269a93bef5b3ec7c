/** A run's place on a worker's floor. */
export interface Place {
  /** Resolves when another run needs the floor to itself. */
  readonly wanted: Promise<void>;
  /** Lets other runs in again, if this one had the floor to itself. */
  share(): void;
  leave(): void;
}

/** The runs that a worker is driving: any number together, or one alone. They enter in order. */
export class Floor {
  /** For each run on it, the way to ask it to leave. */
  readonly #present = new Set<() => void>();
  readonly #line: { readonly alone: boolean; readonly admit: () => void }[] = [];
  #owner: object | undefined;

  enter({ alone }: { readonly alone: boolean }): Promise<Place> {
    return new Promise((resolve) => {
      this.#line.push({ alone, admit: () => resolve(this.#newPlace(alone)) });
      this.#admit();
    });
  }

  #admit(): void {
    for (let next; this.#owner === undefined && (next = this.#line[0]);) {
      if (next.alone && this.#present.size > 0) return this.#present.forEach((ask) => ask());
      this.#line.shift();
      next.admit();
    }
  }

  #newPlace(alone: boolean): Place {
    let askToLeave!: () => void;
    const wanted = new Promise<void>((resolve) => (askToLeave = resolve));
    this.#present.add(askToLeave);
    if (alone) this.#owner = askToLeave;
    const share = (): void => {
      if (this.#owner === askToLeave) this.#owner = undefined;
      this.#admit();
    };
    const leave = (): void => {
      this.#present.delete(askToLeave);
      share();
    };
    return { wanted, share, leave };
  }
}
