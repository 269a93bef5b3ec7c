import { quote, UsageError } from "../data/errors.js";
import { type Gateway, NO_ROWS } from "./gateway.js";
import { passKey } from "./keys.js";
import { endOf, hasEnded, notFound, type Run } from "./runs.js";
import { transactUndriven } from "./undriven.js";

/** Deletes a run, and leaves none waiting for it, wherever a crash may come. */
export async function removeRun(gateway: Gateway, runId: string): Promise<void> {
  await checkNotAwaited(gateway, runId);
  let keyed: Run | undefined;
  await transactUndriven(gateway, runId, NO_ROWS, (found) => {
    if (!found) throw notFound(runId);
    const { run } = found;
    if (run.key === undefined || !isOutstanding(run)) return "remove";
    // It stays until its key has been passed on, so that after a crash a worker does that.
    keyed = hasEnded(run.status) ? run : cancelled(run);
    return { run: keyed, changes: [] };
  });
  if (keyed === undefined) return;
  await passKey(gateway, keyed);
  let wasResumed = false;
  await gateway.transact(runId, NO_ROWS, (found) => {
    wasResumed = found !== undefined && !hasEnded(found.run.status);
    return found && !wasResumed ? "remove" : undefined;
  });
  if (wasResumed) await removeRun(gateway, runId);
}

function cancelled(run: Run): Run {
  const error = { name: "AbortError", message: "The run was being removed." };
  return { ...run, status: "aborted", epoch: null, error, ...endOf(run, "aborted") };
}

/** Whether those who wait for its end have yet to be told of it. */
function isOutstanding({ status, unconcluded }: Run): boolean {
  return !hasEnded(status) || unconcluded === true;
}

async function checkNotAwaited(gateway: Gateway, runId: string): Promise<void> {
  const parent = await gateway.read(runId, NO_ROWS, ({ run }) => isOutstanding(run) && run.parent);
  if (!parent || !(await gateway.read(parent, NO_ROWS, ({ run }) => !hasEnded(run.status)))) return;
  throw new UsageError(
    `Run ${quote(runId)} was not removed, because its parent ${quote(parent)} waits for it. ` +
      "Cancel or remove the parent first.",
  );
}
