import { isValidatorLoaded, loadValidator } from "../data/answer-schema.js";
import { type AnswerTarget, prepareAnswer } from "../data/answer.js";
import { awaitsChild, childRunIdOf, idInChild } from "../data/child-link.js";
import { quote, UsageError } from "../data/errors.js";
import { change } from "../data/snapshot.js";
import type { AnswerOptions } from "../data/wait.js";
import type { Gateway } from "./gateway.js";
import { recordsOf } from "./rows.js";
import { dueBy, notFound } from "./runs.js";

/** Saves an answer in the run or, if `id` is under a step that awaits a child run, in that. */
export async function answer(
  gateway: Gateway,
  runId: string,
  id: string,
  value: unknown,
  options?: AnswerOptions,
): Promise<void> {
  if (typeof id !== "string" || id === "") {
    throw new UsageError(
      `answer needs the id of a wait, a non-empty string, but got ${quote(id)}.`,
    );
  }
  const accept = prepareAnswer(id, value, options);
  const waitsAbove = await save(gateway, runId, { id, accept, unlessWaiting: idsAbove(id) });
  if (waitsAbove.length === 0) return;
  const inChild = await findInChild(gateway, runId, id, waitsAbove);
  if (inChild) await answer(gateway, inChild.runId, inChild.id, value, options);
  else await save(gateway, runId, { id, accept, unlessWaiting: [] });
}

interface Saving {
  readonly id: string;
  readonly accept: ReturnType<typeof prepareAnswer>;
  /** Steps that may be awaiting the child run which the answer is meant for. */
  readonly unlessWaiting: readonly string[];
}

/**
 * Saves the answer, and gives no ids. But if no wait is open under `id`, and those steps have waits,
 * it gives the ids of these and saves nothing. A run may have thousands of others, and it reads none.
 */
async function save(gateway: Gateway, runId: string, saving: Saving): Promise<string[]> {
  const { id, accept, unlessWaiting } = saving;
  const tables = ["waits", "answers", "steps", "pauses"] as const;
  let waitIds: string[] = [];
  let lacksValidator = false;
  await gateway.transact(runId, { tables, ids: [id, ...unlessWaiting] }, (found, now) => {
    if (!found) throw notFound(runId);
    const { run, rows } = found;
    const target: AnswerTarget = {
      run: run.status === "done" ? "done" : undefined,
      wait: recordsOf("waits", rows).get(id),
      answer: recordsOf("answers", rows).get(id),
      finished: rows.some((row) => row.table === "steps" && row.id === id),
    };
    const above = target.wait?.status === "open" ? [] : rows.filter((row) => row.id !== id);
    waitIds = [...recordsOf("pauses", above).values()].flatMap(({ waits }) => waits);
    lacksValidator = target.wait?.schema !== undefined && !isValidatorLoaded();
    if (waitIds.length > 0 || lacksValidator) return undefined;
    return { run: dueBy(run, now), changes: [change("answers", id, accept(target, now))] };
  });
  if (!lacksValidator) return waitIds;
  // A transaction cannot wait for an import.
  await loadValidator();
  return save(gateway, runId, saving);
}

/** The child run that `id` is in, and its id there, if one of these waits is for that run. */
async function findInChild(
  gateway: Gateway,
  runId: string,
  id: string,
  waitIds: readonly string[],
): Promise<{ runId: string; id: string } | undefined> {
  const waits = await gateway.read(runId, { tables: ["waits"], ids: waitIds }, ({ rows }) =>
    recordsOf("waits", rows),
  );
  for (const [waitId, wait] of waits ?? []) {
    const inner = awaitsChild(wait) && idInChild(wait.stepId, id);
    if (inner) return { runId: childRunIdOf(waitId), id: inner };
  }
  return undefined;
}

/** For "a/b/c", these are "a" and "a/b". */
function idsAbove(id: string): string[] {
  return [...id.matchAll(/\//g)].map(({ index }) => id.slice(0, index));
}
