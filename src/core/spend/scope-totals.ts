import { addGroup, NO_GROUPS, type RequestGroups } from "./request-group.js";

/** What the steps under each scope have used. A step is only counted again when it has changed. */
export class ScopeTotals {
  readonly #usedBy: (id: string) => RequestGroups;
  readonly #changed: Set<string>;
  readonly #counted = new Map<string, RequestGroups>();
  readonly #byPrefix = new Map<string, RequestGroups>();

  constructor(ids: Iterable<string>, usedBy: (id: string) => RequestGroups) {
    this.#changed = new Set(ids);
    this.#usedBy = usedBy;
  }

  noteChange(id: string): void {
    this.#changed.add(id);
  }

  /** `prefix` is empty, or ends with a slash. */
  under(prefix: string): RequestGroups {
    for (const id of this.#changed) this.#recount(id);
    this.#changed.clear();
    return this.#byPrefix.get(prefix) ?? NO_GROUPS;
  }

  #recount(id: string): void {
    const [before, after] = [this.#counted.get(id) ?? NO_GROUPS, this.#usedBy(id)];
    this.#counted.set(id, after);
    for (const { index } of id.matchAll(/^|(?<=\/)/g)) {
      const prefix = id.slice(0, index);
      let total = this.#byPrefix.get(prefix) ?? NO_GROUPS;
      for (const group of after) total = addGroup(total, group);
      for (const group of before) total = addGroup(total, group, -1);
      this.#byPrefix.set(prefix, total);
    }
  }
}
