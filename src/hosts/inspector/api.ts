import { quote, RunNotFoundError, UsageError } from "../../core/data/errors.js";
import type { Row, StepEntry } from "../../core/data/snapshot.js";
import { decodeValue } from "../../core/data/value.js";
import type { Wait } from "../../core/data/wait.js";
import { readPrompt } from "../../core/history/prompts.js";
import type { RunSummary, Store } from "../../core/ports/store.js";
import type { Api } from "./protocol.js";

/** A run may have thousands of waits. The rest are shown with their steps. */
const MAX_SHOWN_WAITS = 20;

export interface ApiOptions {
  /** The command that goes on with a parked run, if there is one. */
  readonly resumeCommand?: (run: RunSummary) => string | undefined;
}

/** The page's view of a store. It keeps no state, and takes no run's lock. */
export function createApi(store: Store, { resumeCommand }: ApiOptions): Api {
  async function find(runId: string): Promise<RunSummary> {
    const [run] = await store.list({ runId: text("runId", runId) });
    if (run === undefined) throw new RunNotFoundError(`The store has no run ${quote(runId)}.`);
    return run;
  }

  async function record<T>(runId: string, table: Row["table"], id: string): Promise<T | undefined> {
    const [row] = await store.rows(runId, table, [text("id", id)]);
    return row && (JSON.parse(row.text) as T);
  }

  return {
    async runs() {
      const runs = (await store.list()).map(({ runId, status, updatedAt, waiting }) => ({
        runId,
        status,
        updatedAt,
        questions: waiting.filter(isQuestion).length,
      }));
      return { runs: runs.toReversed() };
    },

    async run({ runId, after }) {
      // The summary is read first, so that a run is never shown as ended without its last rows.
      const run = await find(runId);
      const waits = run.waiting.toSorted((a, b) => Number(isQuestion(b)) - Number(isQuestion(a)));
      return {
        run: {
          ...run,
          waiting: waits.slice(0, MAX_SHOWN_WAITS),
          waitCount: waits.length,
          resumeCommand: resumeCommand?.(run),
        },
        rows: await store.history(runId, text("after", after)),
      };
    },

    saved: async ({ runId }) => ({ ids: Object.keys((await store.snapshot(runId))?.steps ?? {}) }),

    async step({ runId, id }) {
      const { waiting } = await find(runId);
      const own = waiting.filter(({ stepId }) => stepId === id);
      const inside = waiting.filter(({ stepId }) => stepId.startsWith(`${id}/`));
      const entry = await record<StepEntry>(runId, "steps", id);
      return {
        saved: entry && { result: decodeValue(entry), cacheKey: entry.cacheKey },
        waiting: [...own, ...inside.slice(0, MAX_SHOWN_WAITS)],
      };
    },

    async prompt({ runId, chunk, attempt }) {
      return { asked: await readPrompt(store, runId, chunk, attempt) };
    },

    async answer({ runId, id, token, value }) {
      // A changed request keeps its id, and nobody must approve what they have not read.
      await store.answer(text("runId", runId), id, value, { token: text("token", token) });
      return {};
    },
  };
}

function isQuestion({ kind }: Wait): boolean {
  return kind !== "sleep" && kind !== "child";
}

function text(name: string, value: unknown): string {
  if (typeof value === "string") return value;
  throw new UsageError(`${name} must be a string, but is ${quote(value)}.`);
}
