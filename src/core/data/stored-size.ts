/** Only something this large is worth remembering. */
const MIN_KNOWN_BYTES = 1024;

/** The least that a value can take when it is stored, as its members are visited. */
export class StoredSize {
  /** JSON writes a member out wherever it is. */
  asJson = 0;
  /** devalue writes a repeated object or string only once. */
  withoutRepeats = 0;
  #known: Map<unknown, number> | undefined;

  /** Counts a large member that was visited before, and gives whether it was. */
  addIfKnown(member: unknown): boolean {
    const bytes = this.#known?.get(member);
    if (bytes === undefined) return false;
    this.asJson += bytes;
    this.withoutRepeats += 1;
    return true;
  }

  /** Counts a member, after its own members. `before` is what `asJson` was before those. */
  add(member: unknown, before: number): void {
    const isText = typeof member === "string";
    const own = isText ? member.length : ArrayBuffer.isView(member) ? member.byteLength : 1;
    this.asJson += own;
    this.withoutRepeats += isText && own < MIN_KNOWN_BYTES ? 1 : own;
    const bytes = this.asJson - before;
    if (bytes >= MIN_KNOWN_BYTES) (this.#known ??= new Map()).set(member, bytes);
  }
}
