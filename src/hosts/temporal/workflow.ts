// June's Temporal workflows. Temporal replays them, so they do no I/O, and a change to the order of
// their calls needs Temporal's `patched` for the sake of runs in flight.
import {
  ApplicationFailure,
  CancellationScope,
  condition,
  continueAsNew,
  defineSignal,
  isCancellation,
  proxyActivities,
  proxyLocalActivities,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import { type Activities, type Ticket, WAKE_SIGNAL } from "./protocol.js";

/** About 20 wakes. A short history is also quick to replay on a worker that has not seen it. */
const MAX_HISTORY_EVENTS = 200;
const DAY_MS = 24 * 60 * 60 * 1000;

interface Wake {
  /** Whether a wake has come since `driveRun` last began. */
  pending: boolean;
}

/** Has workers drive a run until it ends. While it is parked, this waits for a wake or a deadline. */
export async function juneRun(ticket: Ticket): Promise<void> {
  const activities = proxyActivities<Activities>({
    startToCloseTimeout: 3650 * DAY_MS,
    heartbeatTimeout: ticket.takeoverMs,
    retry: { initialInterval: 250, maximumInterval: 5000 },
    // Otherwise the worker that ran this workflow task would keep the run, however busy it is.
    allowEagerDispatch: false,
  });
  const wake: Wake = { pending: false };
  setHandler(defineSignal(WAKE_SIGNAL), () => void (wake.pending = true));
  try {
    await driveToEnd(activities, ticket, wake);
  } catch (error) {
    if (!isCancellation(error)) throw error;
    await CancellationScope.nonCancellable(() => cancel(activities, ticket, wake));
    throw error;
  }
}

/** One tick of a schedule. Its activity is local, so it needn't wait for a worker to have room for a run. */
export async function juneTick(scheduleId: string): Promise<void> {
  const activities = proxyLocalActivities<Activities>({
    startToCloseTimeout: 60_000,
    retry: { initialInterval: 250, maximumInterval: 5000 },
  });
  const { typedSearchAttributes, startTime } = workflowInfo();
  const time = typedSearchAttributes.get({ name: "TemporalScheduledStartTime", type: "DATETIME" });
  await activities.startTick(scheduleId, (time ?? startTime).getTime());
}

async function driveToEnd(activities: Activities, ticket: Ticket, wake: Wake): Promise<void> {
  const woken = (): boolean => wake.pending;
  for (;;) {
    // A new execution would know nothing of a cancel. In this one, `driveRun` rejects with it.
    const cancelled = CancellationScope.current().consideredCancelled;
    if (!cancelled && workflowInfo().historyLength > MAX_HISTORY_EVENTS) {
      await continueAsNew<typeof juneRun>(ticket);
    }
    wake.pending = false;
    const result = await activities.driveRun(ticket);
    // Even a run that has ended may have been resumed since.
    if (woken()) continue;
    if (result.status === "done") return;
    if (result.status !== "waiting") {
      throw ApplicationFailure.nonRetryable(result.error.message, result.error.name);
    }
    if (result.wakeAt === undefined) await condition(woken);
    // Temporal's timers have a longest length, and a sleep has none.
    else await condition(woken, Math.min(Math.max(result.wakeAt - Date.now(), 1), 365 * DAY_MS));
  }
}

/** Cancels the run. If it is resumed meanwhile, it goes on in an execution that is not cancelled. */
async function cancel(activities: Activities, ticket: Ticket, wake: Wake): Promise<void> {
  await activities.cancelRun(ticket);
  do {
    wake.pending = false;
    // Driving a run that has ended cancels its children, and tells its parent.
    const result = await activities.driveRun(ticket);
    if (result.status === "waiting") await continueAsNew<typeof juneRun>(ticket);
  } while (wake.pending);
}
