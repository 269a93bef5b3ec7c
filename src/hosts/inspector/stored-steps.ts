import { errorInfo, WaitTimeoutError } from "../../core/data/errors.js";
import { isQuestion } from "../../core/data/wait.js";
import { brief } from "../../core/history/format.js";
import type { Store } from "../../core/ports/store.js";
import { decodeStepUsage } from "../../core/spend/format.js";
import { recordsOf, waitsOf } from "../../core/store/rows.js";
import { RESULT_ID } from "../fleet/job.js";
import type { Pricing } from "./pricing.js";
import type { StoredRun, StoredStep } from "./protocol.js";

/** Where each step stands by the run's own records, which no crash can leave behind its work. */
export async function storedRun(store: Store, runId: string, price: Pricing): Promise<StoredRun> {
  const { rows, openedAt } = await store.peek(runId, ["steps", "pauses", "waits", "answers"]);
  const steps = new Map<string, StoredStep>();
  const note = (id: string, facts: Omit<StoredStep, "id">): void =>
    void steps.set(id, { id, ...steps.get(id), ...facts });

  for (const [id, entry] of recordsOf("steps", rows)) {
    const { cacheKey, at = 0, final } = entry;
    if (id === RESULT_ID && cacheKey === RESULT_ID) continue;
    const usage = entry.usage ? price(decodeStepUsage(entry.usage)) : undefined;
    note(id, { result: { at, usage, isCorrected: "correction" in entry || undefined }, final });
  }
  for (const [id, { failure, final }] of recordsOf("pauses", rows)) {
    if (failure) note(id, { failure: brief(failure), final });
  }
  for (const { wait, answered } of waitsOf(rows)) {
    const { stepId, status, wakeAt } = wait;
    if (status === "expired") note(stepId, { failure: errorInfo(new WaitTimeoutError(stepId)) });
    // A batch's own step is no part of the workflow.
    if (status !== "open" || wait.batch) continue;
    const { areAnswered = true, expiresAt } = steps.get(stepId)?.waits ?? {};
    const deadline = isQuestion(wait) && !answered ? wakeAt : undefined;
    note(stepId, {
      waits: { areAnswered: areAnswered && answered, expiresAt: expiresAt ?? deadline },
    });
  }
  return { openedAt, steps: [...steps.values()] };
}
