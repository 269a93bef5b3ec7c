import { isDue } from "../../../core/data/wait.js";
import { History } from "../../../core/history/reader.js";
import type { ShownRun, StoredRun } from "../protocol.js";
import { call } from "./client.js";
import { type TreeLine, linesOf } from "./model.js";

/** While a run goes on, its records are read again after this many times as long as that took. */
const REST_FACTOR = 20;

export interface RunState {
  readonly run: ShownRun;
  readonly history: History;
  readonly stored: StoredRun;
  readonly lines: readonly TreeLine[];
}

/** Gives a function that fetches only what is new in a run, and rebuilds its lines if anything is. */
export function follow(runId: string, ask = call): () => Promise<RunState> {
  let last: RunState | undefined;
  let storedVersion = "";
  let restsUntil = 0;

  async function readStored(run: ShownRun, { starts }: History): Promise<StoredRun> {
    const isLive = run.status === "running";
    const change = isLive ? starts.length : [run.updatedAt, run.questions, isDue(run, Date.now())];
    const version = JSON.stringify([run.status, change]);
    const from = performance.now();
    if (last && version === storedVersion && (!isLive || from < restsUntil)) return last.stored;
    const stored = await ask("stored", { runId });
    storedVersion = version;
    restsUntil = from + (performance.now() - from) * REST_FACTOR;
    return stored;
  }

  let linesVersion = "";
  return async function refresh(): Promise<RunState> {
    const history = last?.history ?? new History();
    const { run, rows } = await ask("run", { runId, after: history.after });
    if (last && last.run.createdAt !== run.createdAt) {
      // The run was deleted and started afresh under the same id.
      last = undefined;
      return refresh();
    }
    history.add(rows);
    const stored = await readStored(run, history);
    const version = [history.after, history.tree?.start].join();
    if (stored === last?.stored && version === linesVersion) return (last = { ...last, run });
    linesVersion = version;
    const lines = linesOf({ history, stored, isLive: run.status === "running" });
    return (last = { run, history, stored, lines });
  };
}
