// A decision covers only the request that it was made on, which a step that is tried again may change.
import type { RunEvent } from "../../../core/data/events.js";
import { isApproval } from "../../../core/data/wait.js";
import type { Store } from "../../../core/ports/store.js";
import { recordsOf, waitsOf } from "../../../core/store/rows.js";
import { count, oneLine, paint } from "./text.js";

/** A listener that says so if a decision that the run has stored is withdrawn unused. */
export async function voidDecisionWarning(
  store: Store,
  runId: string,
  log: (text: string) => void,
): Promise<(event: RunEvent) => void> {
  const answers = await store.rows(runId, "answers");
  if (answers.length === 0) return () => {};
  const waits = await store.rows(
    runId,
    "waits",
    answers.map(({ id }) => id),
  );
  const decided = waitsOf([...answers, ...waits]).filter(
    ({ wait, answered }) => answered && isApproval(wait),
  );
  const tokens = new Set(decided.map(({ wait }) => wait.token));
  let retried = 0;
  return (event) => {
    if (event.type === "step.queued" && event.reason === "failed") retried++;
    if (event.type !== "wait.withdrawn" || !tokens.has(event.wait.token)) return;
    const cause =
      retried > 0
        ? ` ${count(retried, "failed step")} ran again before it. To keep a decision next time, resume with --keep-failures.`
        : "";
    const warning = `Warning: the decision on ${event.id} is void, since the run no longer makes that request.${cause}`;
    log(paint("yellow", oneLine(warning)));
  };
}

/** How many failed steps a resume would try again, unless it keeps failures. */
export async function countRetried(store: Store, runId: string): Promise<number> {
  const pauses = recordsOf("pauses", await store.rows(runId, "pauses"));
  return [...pauses.values()].filter(({ failure, final }) => failure && !final).length;
}
