import { randomToken } from "../data/key.js";
import {
  type Change,
  type Row,
  rowsToSnapshot,
  type Snapshot,
  type Table,
  TABLES,
  type Tables,
} from "../data/snapshot.js";

/** What a run has saved, in memory. It is kept as text, so nothing done to a result can change it. */
export class SavedRecords {
  #nonce = randomToken();
  readonly #tables = new Map<Row["table"], Map<string, string>>(
    TABLES.map((table) => [table, new Map()]),
  );

  get nonce(): string {
    return this.#nonce;
  }

  /** Replaces everything. */
  load(rows: readonly Row[], nonce = this.#nonce): void {
    this.#nonce = nonce;
    for (const texts of this.#tables.values()) texts.clear();
    for (const row of rows) this.apply(row);
  }

  /** Gives the text that the record had. */
  apply({ table, id, text }: Change): string | undefined {
    const texts = this.#tables.get(table);
    const before = texts?.get(id);
    if (text === undefined) texts?.delete(id);
    else texts?.set(id, text);
    return before;
  }

  texts(table: Table): ReadonlyMap<string, string> {
    return this.#tables.get(table) ?? new Map();
  }

  get<T extends Table>(table: T, id: string): Tables[T] | undefined {
    const text = this.texts(table).get(id);
    return text === undefined ? undefined : (JSON.parse(text) as Tables[T]);
  }

  /** A copy of these tables. */
  snapshot(tables: readonly Table[] = TABLES): Snapshot {
    const rowsOf = (table: Table): Row[] =>
      Array.from(this.texts(table), ([id, text]) => ({ table, id, text }));
    return rowsToSnapshot(this.#nonce, tables.flatMap(rowsOf));
  }
}
