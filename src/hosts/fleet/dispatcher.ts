import { JuneError, quote } from "../../core/data/errors.js";

/** What an engine adds to the store: the way in which a run gets to a worker. */
export interface Dispatcher {
  readonly queue: string;
  /** Whether its workers look in the store for the runs that are due. If not, they wait to be told. */
  readonly readsStore: boolean;
  /** Rejects if the engine cannot be reached. */
  connect(): Promise<unknown>;
  /** Sees to it that a run is driven which was just created, resumed or passed its key. */
  enqueue(runId: string): Promise<void>;
  /** Tells the workers that a run was answered or cancelled. */
  wake(runId: string): Promise<void>;
  /** Resolves when the run may have ended. `looks` counts the earlier calls of the same caller. */
  awaitEnd(runId: string, looks: number): Promise<void>;
  close(): Promise<void>;
}

export function closedWhileWaiting(runId: string): JuneError {
  return new JuneError(
    `The client was closed while it waited for run ${quote(runId)}. The run goes on, ` +
      "and another client can get its result.",
  );
}
