// A step that kills its process takes the worker's other runs with it, and all of them look guilty.
// So a run that has seen several deaths is tried with no other beside it, where a death is its own.
import { type ErrorInfo, quote } from "../../core/data/errors.js";
import type { Observer } from "../../core/ports/observer.js";
import type { RunState } from "../../core/ports/run-queues.js";
import type { HostLease } from "../../core/ports/store.js";

const DEATHS_UNTIL_ALONE = 2;
/** One death while it is alone may still be bad luck. */
const DEATHS_UNTIL_FAILURE = 4;
const MAX_SUSPECTS = 5;

/** The deaths so far, with that of a holder whom the run is being taken from. */
function deathsOf({ status, deaths = 0 }: RunState): number {
  return status === "running" ? deaths + 1 : deaths;
}

export function mustGoAlone(run: RunState): boolean {
  return deathsOf(run) >= DEATHS_UNTIL_ALONE && deathsOf(run) < DEATHS_UNTIL_FAILURE;
}

/** The error that the run fails with, if it is not to be tried again. */
export function verdictOn(runId: string, run: RunState): ErrorInfo | undefined {
  if (deathsOf(run) < DEATHS_UNTIL_FAILURE) return undefined;
  const { suspects = [] } = run;
  const where =
    suspects.length === 0
      ? "No step was running, so look at the workflow's own code"
      : `It was running ${suspects.length === 1 ? "step" : "the steps"} ${suspects.map(quote).join(", ")}. Look there`;
  return {
    name: "WorkerDiedError",
    message:
      `A worker died, froze or lost its store while it drove run ${quote(runId)}, ` +
      `${DEATHS_UNTIL_FAILURE} times in a row and at last with no other run beside it. ` +
      `${where} for what ends a process, such as process.exit, an uncaught exception or too much memory. ` +
      "Then resume the run.",
  };
}

/** Saves the ids of the running steps before each starts, since afterwards may be too late. */
export function noteSuspects(
  lease: Pick<HostLease, "amend">,
  onFault: (error: unknown) => void,
): Observer {
  const running = new Set<string>();
  return () => ({
    onEvent(event) {
      if (event.type === "wait.requested") running.delete(event.wait.stepId);
      else if (/^step\.(finished|failed|aborted)$/.test(event.type)) {
        running.delete((event as { id: string }).id);
      }
    },
    around({ id }, execute) {
      const suspects = [...running.add(id)].slice(-MAX_SUSPECTS);
      lease.amend({ suspects }).then(execute).catch(onFault);
    },
  });
}
