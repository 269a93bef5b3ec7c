// What passes through Temporal. It is ids and times only: props and results stay in the store.
// This file is bundled into Temporal's sandbox, so it imports nothing but types.
import type { DriveResult } from "../fleet/drive-result.js";

export const WORKFLOW_TYPE = "juneRun";
export const TICK_WORKFLOW_TYPE = "juneTick";
/** Means only "look at the store again", so a repeated one does no harm. */
export const WAKE_SIGNAL = "wake";

/** The argument of the Temporal workflow. */
export interface Ticket {
  readonly runId: string;
  /** How long a worker may be silent before another takes the run. */
  readonly takeoverMs: number;
}

export interface Activities {
  /** Drives the run until it parks or ends. */
  driveRun(ticket: Ticket): Promise<DriveResult>;
  /** Cancels the run, because its Temporal workflow was cancelled. */
  cancelRun(ticket: Ticket): Promise<void>;
  /** Starts the run of a schedule's tick. */
  startTick(scheduleId: string, time: number): Promise<void>;
}
