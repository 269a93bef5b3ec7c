import type { NativeConnection } from "@temporalio/worker";
import { fileURLToPath } from "node:url";
import { ownModule } from "../../adapters/own-files.js";
import { errorInfo } from "../../core/data/errors.js";
import { doChores, retention } from "../fleet/chores.js";
import { Fleet, storeOf } from "../fleet/fleet.js";
import type { Worker } from "../fleet/types.js";
import { setUpWorker } from "../fleet/worker-setup.js";
import { createActivities } from "./activities.js";
import { TemporalDispatcher } from "./dispatcher.js";
import { concluding, relay } from "./relay.js";
import { registerSchedule } from "./schedules.js";
import { loadSdk } from "./sdk.js";
import type { TemporalWorkerOptions } from "./types.js";

const WORKFLOW_FILE = fileURLToPath(ownModule("hosts/temporal/workflow"));

/** Starts a worker, which drives the runs of a task queue. It resolves once it is connected. */
export async function temporalWorker(options: TemporalWorkerOptions): Promise<Worker> {
  const store = storeOf(options, "june/temporal");
  const dispatcher = new TemporalDispatcher(options);
  const setup = await setUpWorker(new Fleet(store, dispatcher), options);
  const { maxRuns } = setup;

  const [sdk, activitySdk] = await loadSdk(() =>
    Promise.all([import("@temporalio/worker"), import("@temporalio/activity")]),
  );
  await dispatcher.connect();

  let connection: NativeConnection | undefined;
  const disconnect = (): Promise<unknown> => Promise.all([connection?.close(), dispatcher.close()]);
  try {
    const chores = [relay(setup.fleet), concluding(setup.fleet), ...retention(setup)];
    for (const it of setup.schedules) {
      chores.push(await registerSchedule(setup.fleet, dispatcher, it));
    }
    connection = await sdk.NativeConnection.connect(dispatcher.target);
    const worker = await sdk.Worker.create({
      connection,
      namespace: dispatcher.namespace,
      taskQueue: dispatcher.queue,
      workflowsPath: WORKFLOW_FILE,
      activities: createActivities(activitySdk, setup, dispatcher, options.onError),
      maxConcurrentActivityTaskExecutions: Math.min(maxRuns, 2 ** 20),
      // Each open poll of a frozen worker swallows one task until that times out, so have few.
      maxConcurrentActivityTaskPolls: Math.min(maxRuns, 2),
      maxConcurrentWorkflowTaskPolls: 4,
      // They share one thread, so more would only time out while they wait for it.
      maxConcurrentWorkflowTaskExecutions: 8,
      maxHeartbeatThrottleInterval: 500,
      // A parked run's next task is first offered to the worker that had its last, which may be gone.
      stickyQueueScheduleToStartTimeout: 1000,
    });

    const { onError = (error) => sdk.Runtime.instance().logger.warn(errorInfo(error).message) } =
      options;
    const stopping = new AbortController();
    const doingChores = doChores(chores, stopping.signal, onError);
    const stopped = worker.run().finally(async () => {
      stopping.abort();
      await doingChores;
      await disconnect();
    });
    return {
      stopped,
      stop() {
        if (worker.getState() === "RUNNING") worker.shutdown();
        return stopped;
      },
    };
  } catch (error) {
    await disconnect();
    throw error;
  }
}
