import { errorFrom, quote } from "../../core/data/errors.js";
import { randomToken } from "../../core/data/key.js";
import { hasEnded } from "../../core/store/runs.js";
import type { NamedWorkflow } from "../../core/workflow/define.js";
import type { Fleet } from "./fleet.js";
import { follow } from "./follow.js";
import { checkSameStart, startRun, toStart } from "./start.js";
import type { Client, ClientRun, StartOptions } from "./types.js";

export function clientOf(fleet: Fleet): Client {
  async function start<T>(
    workflow: NamedWorkflow | string,
    props?: unknown,
    options: StartOptions = {},
  ): Promise<ClientRun<T>> {
    const { runId = randomToken() } = options;
    const asked = toStart(`run ${quote(runId)}`, workflow, props, options);
    await startRun(fleet, runId, asked, (run) => checkSameStart(runId, run, asked));
    return runOn(fleet, runId);
  }

  return { start, run: (runId) => runOn(fleet, runId), close: () => fleet.dispatcher.close() };
}

function runOn<T>(fleet: Fleet, runId: string): ClientRun<T> {
  const { store, dispatcher } = fleet;
  return {
    runId,

    async result() {
      let run = await fleet.find(runId);
      for (let looks = 0; !hasEnded(run.status); looks++) {
        await dispatcher.awaitEnd(runId, looks);
        run = await fleet.find(runId);
      }
      if (run.error !== undefined) throw errorFrom(run.error);
      return (await fleet.valueOf(runId)) as T;
    },

    follow: () => follow(fleet, runId),

    async answer(id, value, options) {
      await store.answer(runId, id, value, options);
      // The answer is safe in the store, where the workers will find it if this fails.
      await dispatcher.wake(runId).catch(() => {});
    },

    async cancel() {
      await fleet.find(runId);
      await fleet.cancel(runId);
    },

    async resume() {
      await fleet.find(runId);
      await fleet.restart(runId, (run) => hasEnded(run.status));
      await dispatcher.enqueue(runId);
    },
  };
}
