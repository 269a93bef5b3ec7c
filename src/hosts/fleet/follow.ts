import { setTimeout as delay } from "node:timers/promises";
import { keyOf } from "../../core/data/key.js";
import { History } from "../../core/history/reader.js";
import { hasEnded } from "../../core/store/runs.js";
import type { Fleet } from "./fleet.js";
import type { RunProgress } from "./types.js";

const INTERVAL_MS = 250;

/** Polls the store, which knows of a run's progress whichever worker has the run. */
export async function* follow(fleet: Fleet, runId: string): AsyncIterableIterator<RunProgress> {
  const history = new History();
  for (let shown; ; await delay(INTERVAL_MS)) {
    const run = await fleet.find(runId);
    history.add(await fleet.store.history(runId, history.after));
    const steps = (history.tree?.nodes ?? []).flatMap(([, , id, status]) =>
      id === undefined || !status ? [] : [[id, status === "reused" ? "done" : status] as const],
    );
    const state = keyOf([run.status, run.waiting.map(({ id }) => id), steps]);
    if (state !== shown) yield { ...run, steps: Object.fromEntries(steps) };
    if (hasEnded(run.status)) return;
    shown = state;
  }
}
