import type { NativeConnection } from "@temporalio/worker";
import { fileURLToPath } from "node:url";
import { ownModule } from "../../adapters/own-files.js";
import { errorInfo, quote, UsageError } from "../../core/data/errors.js";
import { checkCount, checkDuration } from "../../core/data/limits.js";
import { isNamedWorkflow, type NamedWorkflow } from "../../core/workflow/define.js";
import { createActivities } from "./activities.js";
import { Fleet } from "./fleet.js";
import { relayAnswers } from "./relay.js";
import { loadSdk } from "./sdk.js";
import type { TemporalWorkerOptions } from "./types.js";

/** A worker that is taking runs. */
export interface TemporalWorker {
  /** Resolves once the worker has stopped, as it does on SIGINT and SIGTERM. Rejects if it breaks. */
  readonly stopped: Promise<void>;
  /** Takes no more runs, lets running steps finish, and hands its runs over to other workers. */
  stop(): Promise<void>;
}

const WORKFLOW_FILE = fileURLToPath(ownModule("hosts/temporal/workflow"));

/** Starts a worker, which drives the runs of a task queue. It resolves once it is connected. */
export async function temporalWorker(options: TemporalWorkerOptions): Promise<TemporalWorker> {
  const fleet = new Fleet(options);
  const { queue } = fleet;
  const { maxRuns = 100, graceMs = 20_000, runOptions = {} } = options;
  const workflows = byName(options.workflows);
  checkCount(maxRuns, "The worker's maxRuns");
  checkDuration(graceMs, "The worker's graceMs");
  const optionsFor = typeof runOptions === "function" ? runOptions : () => runOptions;

  const [sdk, activitySdk] = await loadSdk(() =>
    Promise.all([import("@temporalio/worker"), import("@temporalio/activity")]),
  );
  // A worker that cannot reach its store would take runs only to fail at them.
  await fleet.store.list({ dueBefore: 0, status: "waiting" });
  await queue.connect();

  let connection: NativeConnection | undefined;
  const disconnect = (): Promise<unknown> => Promise.all([connection?.close(), queue.close()]);
  try {
    connection = await sdk.NativeConnection.connect(queue.target);
    const worker = await sdk.Worker.create({
      connection,
      namespace: queue.namespace,
      taskQueue: queue.name,
      workflowsPath: WORKFLOW_FILE,
      activities: createActivities(activitySdk, { fleet, workflows, optionsFor }, graceMs),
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

    const relaying = new AbortController();
    const relay = relayAnswers(fleet, relaying.signal, (error) =>
      sdk.Runtime.instance().logger.warn(`Could not look for answers: ${errorInfo(error).message}`),
    );
    const stopped = worker.run().finally(async () => {
      relaying.abort();
      await relay;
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

function byName(given: readonly unknown[]): Map<string, NamedWorkflow<unknown>> {
  if (!Array.isArray(given) || given.length === 0 || !given.every(isNamedWorkflow)) {
    throw new UsageError(
      "A worker needs workflows: an array of one or more results of defineWorkflow(name, ...).",
    );
  }
  const workflows = new Map<string, NamedWorkflow<unknown>>();
  for (const workflow of new Set(given)) {
    if (workflows.has(workflow.name)) {
      throw new UsageError(
        `Two workflows are named ${quote(workflow.name)}. Give each its own name.`,
      );
    }
    workflows.set(workflow.name, workflow);
  }
  return workflows;
}
