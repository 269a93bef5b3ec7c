import type { Change } from "../../../core/data/snapshot.js";
import { Coalescer } from "../../../core/runtime/coalescer.js";
import type { Query } from "./connection.js";
import { keyFor, longId } from "./queries.js";

/** A larger write gains little from company. */
const MAX_LENGTH = 16_384;

interface Write {
  readonly runId: string;
  readonly epoch: string;
  readonly changes: readonly Change[];
}

/** It passes over a run that is locked, so that no run holds up another. */
const STATEMENT = `
  WITH run AS (
    SELECT number, at FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS w (key, epoch, at),
      LATERAL (SELECT number FROM june_runs WHERE key = w.key AND epoch = w.epoch FOR UPDATE SKIP LOCKED) held
  ), change AS (
    SELECT number, kind, key, long_id, json FROM run
    JOIN unnest($3::int[], $4::text[], $5::text[], $6::text[], $7::text[]) AS c (at, kind, key, long_id, json) USING (at)
  ), deleted AS (
    DELETE FROM june_records WHERE ctid = ANY (ARRAY(
      SELECT (SELECT ctid FROM june_records WHERE run = number AND kind = c.kind AND key = c.key)
      FROM change c WHERE json IS NULL
    ))
  ), saved AS (
    INSERT INTO june_records SELECT * FROM change WHERE json IS NOT NULL
    ON CONFLICT (run, kind, key) DO UPDATE SET json = excluded.json
  )
  SELECT at::int FROM run`;

/** Lets the small writes of a worker's many runs share one statement, and one commit. */
export class SharedWrites {
  readonly #coalescer: Coalescer<Write, Promise<boolean>>;

  constructor(query: Query) {
    this.#coalescer = new Coalescer(async (writes) => {
      const applied = apply(query, writes);
      await applied.catch(() => {});
      return writes.map((_, at) => applied.then((ats) => ats.has(at + 1)));
    });
  }

  /** Whether it has applied the changes. If not, the caller is to try by itself. */
  async attempt(write: Write): Promise<boolean> {
    const length = write.changes.reduce(
      (sum, { id, text = "" }) => sum + id.length + text.length,
      0,
    );
    return length <= MAX_LENGTH && this.#coalescer.ask(write);
  }
}

/** Gives the places, from 1, of the writes that it has applied. */
async function apply(query: Query, writes: readonly Write[]): Promise<Set<number>> {
  const changes = writes.flatMap((write, at) => write.changes.map((it) => ({ ...it, at: at + 1 })));
  const held = await query<{ at: number }>(STATEMENT, [
    writes.map(({ runId }) => keyFor(runId)),
    writes.map(({ epoch }) => epoch),
    changes.map(({ at }) => at),
    changes.map(({ table }) => table),
    changes.map(({ id }) => keyFor(id)),
    changes.map(({ id }) => longId(id)),
    changes.map(({ text }) => text ?? null),
  ]);
  return new Set(held.map(({ at }) => at));
}
