import { quote, RunLockedError } from "../../core/data/errors.js";
import { driveRun } from "../fleet/drive-run.js";
import type { WorkerSetup } from "../fleet/worker-setup.js";
import type { TemporalDispatcher } from "./dispatcher.js";
import type { Activities, Ticket } from "./protocol.js";
import { onTick } from "./schedules.js";

/** Few enough to be cheap with thousands of runs in flight, and enough for one to be late. */
const HEARTBEATS_PER_TAKEOVER = 4;

/** Driving a run, as Temporal sees it: it heartbeats, it can be told to stop, and it is retried. */
export function createActivities(
  { ApplicationFailure, Context }: typeof import("@temporalio/activity"),
  worker: WorkerSetup,
  dispatcher: TemporalDispatcher,
  onError: ((error: unknown) => void) | undefined,
): Activities {
  const { fleet, graceMs, schedules } = worker;
  /** Asks for another attempt at once, and keeps the logs free of what is no fault. */
  const handOver = (message: string): Error =>
    ApplicationFailure.create({
      type: "HandedOver",
      message,
      nextRetryDelay: 250,
      category: "BENIGN",
    });

  async function heartbeating<T>({ takeoverMs }: Ticket, task: () => Promise<T>): Promise<T> {
    const context = Context.current();
    const timer = setInterval(() => context.heartbeat(), takeoverMs / HEARTBEATS_PER_TAKEOVER);
    try {
      // A worker that was frozen may find a task in its socket that has long since gone to another.
      await dispatcher.confirm(context.info.taskToken);
      return await task();
    } catch (error) {
      if (error instanceof RunLockedError) throw handOver(error.message);
      if (!(error instanceof ApplicationFailure)) onError?.(error);
      throw error;
    } finally {
      clearInterval(timer);
    }
  }

  return {
    cancelRun: (ticket) => heartbeating(ticket, () => fleet.cancel(ticket.runId)),

    driveRun: (ticket) =>
      heartbeating(ticket, async () => {
        const context = Context.current();
        const interrupted = context.cancelled.catch(() =>
          context.cancellationDetails?.workerShutdown ? graceMs : 0,
        );
        const result = await driveRun(worker, {
          runId: ticket.runId,
          takeover: true,
          // While it waited for its place, the run may have gone to another worker.
          onlyIf: () => !context.cancellationSignal.aborted,
          interrupted,
          enqueue: (childId) => dispatcher.enqueue(childId, ticket.takeoverMs),
        });
        if (result === undefined) throw handOver("The worker has stopped driving the run.");
        return result;
      }),

    async startTick(id, time) {
      const schedule = schedules.find((it) => it.id === id);
      if (schedule === undefined) {
        throw ApplicationFailure.nonRetryable(
          `The worker has no schedule ${quote(id)}. Give it to every worker, or delete it in Temporal.`,
        );
      }
      await onTick(fleet, schedule, time);
    },
  };
}
