import type { ScheduleOptions } from "@temporalio/client";
import type { CheckedSchedule } from "../fleet/schedule.js";
import { calendarsOf } from "./calendars.js";
import type { TemporalDispatcher } from "./dispatcher.js";
import { TICK_WORKFLOW_TYPE } from "./protocol.js";
import { workflowIdOf } from "./workflow-id.js";

/** Creates the schedule on Temporal, or brings it up to date. One that was paused there stays so. */
export async function registerSchedule(
  dispatcher: TemporalDispatcher,
  { id, timetable }: CheckedSchedule,
): Promise<void> {
  const { sdk, client } = await dispatcher.connect();
  const scheduleId = workflowIdOf(dispatcher.queue, id);
  const settings = {
    spec: { calendars: calendarsOf(sdk, timetable), timezone: timetable.timezone },
    action: {
      type: "startWorkflow",
      workflowType: TICK_WORKFLOW_TYPE,
      taskQueue: dispatcher.queue,
      args: [id],
      workflowTaskTimeout: dispatcher.takeoverMs,
    },
    // A tick's workflow ends once it has started the run. Those that are missed meanwhile need only one.
    policies: { overlap: "BUFFER_ONE", catchupWindow: "365 days" },
  } satisfies Partial<ScheduleOptions>;
  try {
    await client.schedule.create({ scheduleId, ...settings });
  } catch (error) {
    if (!(error instanceof sdk.ScheduleAlreadyRunning)) throw error;
    await client.schedule.getHandle(scheduleId).update(({ state }) => ({ ...settings, state }));
  }
}
