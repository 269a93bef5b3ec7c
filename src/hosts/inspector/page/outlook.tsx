import type { VNode } from "preact";
import { isDue } from "../../../core/data/wait.js";
import type { ShownRun } from "../protocol.js";
import { explainParking } from "./explain.js";

const ENDINGS = {
  interrupted: "Its process died",
  failed: "This run failed",
  aborted: "This run was aborted",
};

/** How a run that has stopped, or waits, goes on. */
export function Outlook({ run }: { run: ShownRun }): VNode | null {
  const { status, waitCount, error } = run;
  if (status === "running" && waitCount > 0) {
    return (
      <p class="notice waiting">
        A process has this run open, so it goes on by itself once a wait ends.
      </p>
    );
  }
  if (status === "running" || status === "done") return null;
  if (status === "waiting") {
    return isDue(run, Date.now()) ? (
      <p class="notice running">Ready to go on. {howToGoOn(run)}</p>
    ) : (
      <p class="notice waiting">{explainParking(run)}</p>
    );
  }
  const why =
    error?.name === "BudgetExceededError"
      ? "Its budget stopped this run, which needs a larger one to get further"
      : ENDINGS[status];
  return (
    <p class={`notice ${status}`}>
      {why}. Its finished steps are saved. {howToGoOn(run)}
    </p>
  );
}

function howToGoOn({ status, hasWorker, resume }: ShownRun): VNode | string {
  if (hasWorker) {
    return status === "failed" || status === "aborted"
      ? "To go on, call resume() on it from a client."
      : "A worker picks it up by itself.";
  }
  if (resume === undefined) return "To go on, run its program again, with this run id.";
  return (
    <>
      To go on, run <code>{resume.command}</code>
      {!resume.hasOptions && " Its options are not on record, so add any budget that it had."}
    </>
  );
}
