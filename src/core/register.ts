/**
 * Things that come and go by the thousand, by number. A `Map` would keep what has gone alive: each
 * table that it outgrows points at the next, so once one is old, a young collection frees none.
 */
export class Register<T> {
  readonly #entries: (T | undefined)[] = [];

  /** Enters `value` under a new number, which it gives. */
  add(value: T): number {
    return this.#entries.push(value) - 1;
  }

  /** Enters `value` under a number of the caller's. Those should count up from a small one. */
  set(number: number, value: T): void {
    this.#entries[number] = value;
  }

  get(number: number): T | undefined {
    return this.#entries[number];
  }

  /** Removes an entry, and gives what it was. */
  take(number: number): T | undefined {
    const value = this.#entries[number];
    if (value !== undefined) this.#entries[number] = undefined;
    return value;
  }

  /** Removes all the entries, and gives them in order. */
  takeAll(): T[] {
    const all = this.#entries.filter((value) => value !== undefined);
    if (all.length > 0) this.#entries.fill(undefined);
    return all;
  }
}
