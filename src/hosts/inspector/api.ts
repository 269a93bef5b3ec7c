import { quote, RunNotFoundError, UsageError } from "../../core/data/errors.js";
import type { PauseRecord, StepEntry } from "../../core/data/snapshot.js";
import { decodeValue } from "../../core/data/value.js";
import { isDue, isQuestion } from "../../core/data/wait.js";
import { bodyIds, type Head, HEAD_ID, type ValueBody } from "../../core/history/format.js";
import type { RunSummary, Store } from "../../core/ports/store.js";
import { decodeSpend } from "../../core/spend/format.js";
import type { PriceList } from "../../core/spend/price-list.js";
import { jobOf, RESULT_ID } from "../fleet/job.js";
import { showAttempt, showEntry } from "./attempts.js";
import { pricingOf } from "./pricing.js";
import type { Api, ListedRun } from "./protocol.js";
import { recordOf } from "./records.js";
import { storedRun } from "./stored-steps.js";
import { showWaits } from "./waits.js";

const RUNS_IN_PAGE = 50;

export interface ApiOptions {
  /** The command that goes on with a run, if there is one. `flags` are those that it last had. */
  readonly resumeCommand?: (run: RunSummary, flags: readonly string[]) => string | undefined;
  /** For a model that none of a run's starts had a price for. By default, the list prices. */
  readonly prices?: PriceList;
}

/** The page's view of a store. It keeps no state, and takes no run's lock. */
export function createApi(store: Store, { resumeCommand, prices }: ApiOptions): Api {
  async function find(runId: string): Promise<RunSummary> {
    const [run] = await store.list({ runId: text("runId", runId) });
    if (run === undefined) throw new RunNotFoundError(`The store has no run ${quote(runId)}.`);
    return run;
  }

  const headOf = (runId: string): Promise<Head | undefined> =>
    recordOf(store, runId, "history", HEAD_ID);

  return {
    async runs({ idPart = "", status, tags, limit = RUNS_IN_PAGE }) {
      const search = { idPart: text("idPart", idPart) || undefined, status, tags };
      const runs = await store.list({ ...search, newestFirst: true, limit: limit + 1 });
      return { runs: runs.slice(0, limit).map(toListed), hasMore: runs.length > limit };
    },

    async run({ runId, after }) {
      // The summary is read first, so that a run is never shown as ended without its last rows.
      const run = await find(runId);
      const { waiting, ...summary } = run;
      const [rows, spend, head] = await Promise.all([
        store.history(runId, text("after", after)),
        store.rows(runId, "spend"),
        headOf(runId),
      ]);
      const lifetime = decodeSpend(new Map(spend.map((row) => [row.id, row.text])));
      const command = resumeCommand?.(run, head?.flags ?? []);
      return {
        run: {
          ...summary,
          ...toListed(run),
          waitCount: waiting.length,
          usage: pricingOf(head, prices)(lifetime),
          hasWorker: jobOf(run.input) !== undefined,
          ...(command && { resume: { command, hasOptions: head?.flags !== undefined } }),
        },
        rows,
      };
    },

    stored: async ({ runId }) => storedRun(store, runId, pricingOf(await headOf(runId), prices)),

    async value({ runId }) {
      const entry = await recordOf<StepEntry>(store, runId, "steps", RESULT_ID);
      if (entry?.cacheKey === RESULT_ID) return { value: decodeValue(entry) };
      return (await recordOf<ValueBody>(store, runId, "history", bodyIds.value)) ?? {};
    },

    async step({ runId, id }) {
      const entry = await recordOf<StepEntry>(store, runId, "steps", text("id", id));
      const pause = await recordOf<PauseRecord>(store, runId, "pauses", id);
      return { saved: entry && showEntry(entry), failure: pause?.failure };
    },

    attempt: (query) => showAttempt(store, query),

    waits: async ({ runId, stepId, shown = [] }) =>
      showWaits(store, await find(runId), stepId, shown),

    async answer({ runId, id, token, value }) {
      // A changed request keeps its id, and nobody must approve what they have not read.
      await store.answer(text("runId", runId), id, value, { token: text("token", token) });
      return {};
    },
  };
}

function toListed({ runId, status, wakeAt, updatedAt, waiting }: RunSummary): ListedRun {
  const now = Date.now();
  const questions = waiting.filter((wait) => isQuestion(wait) && !isDue(wait, now)).length;
  return { runId, status, wakeAt, updatedAt, questions };
}

function text(name: string, value: unknown): string {
  if (typeof value === "string") return value;
  throw new UsageError(`${name} must be a string, but is ${quote(value)}.`);
}
