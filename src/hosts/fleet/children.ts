// The host's side of a child wait: start the child, cancel it, and answer the wait when it ends.
import {
  type ChildEnding,
  type ChildRequest,
  childRunIdOf,
  idInChild,
} from "../../core/data/child-link.js";
import { AnswerRejectedError, RunNotFoundError } from "../../core/data/errors.js";
import type { Change, Row } from "../../core/data/snapshot.js";
import { decodeValue } from "../../core/data/value.js";
import type { WaitRecord } from "../../core/data/wait.js";
import type { RunState } from "../../core/ports/run-queues.js";
import { recordsOf } from "../../core/store/rows.js";
import type { Fleet } from "./fleet.js";
import { type Job, jobOf } from "./job.js";

/** Starts or resumes a child for each open child wait among `rows`, unless it has been already. */
export async function startChildren(
  fleet: Fleet,
  { runId: parentId, enqueue }: { runId: string; enqueue: (runId: string) => Promise<void> },
  rows: readonly Change[],
  readAnswers: () => Promise<Row[]>,
): Promise<void> {
  const waits = childWaits(rows, ["open"]);
  if (waits.length === 0) return;
  const answers = await readAnswers();

  async function start([waitId, { request = {}, stepId }]: [string, WaitRecord]): Promise<void> {
    const runId = childRunIdOf(waitId);
    const parent = { runId: parentId, waitId };
    const job = {
      ...(decodeValue(request) as ChildRequest),
      taskQueue: fleet.dispatcher.queue,
      parent,
    };
    // A message that was sent to the child before it began has been kept by its parent.
    const early = answers.flatMap((row) => {
      const id = idInChild(stepId, row.id);
      return id === undefined ? [] : [{ ...row, id }];
    });
    const isForAnother = ({ input }: RunState): boolean => !isFor(waitId, input);
    const run = await fleet.submit(runId, job, { rows: early });
    if (isForAnother(run)) await fleet.restart(runId, isForAnother, job, early);
    await enqueue(runId);
  }

  await Promise.all(waits.map(start));
  // A cancel of the parent that came meanwhile found no run for those that had not been created.
  const ids = waits.map(([waitId]) => waitId);
  await cancelChildren(fleet, await fleet.store.rows(parentId, "waits", ids));
}

/** Cancels the child of each child wait among `rows` that was given up, unless a newer wait has it. */
export async function cancelChildren(fleet: Fleet, rows: readonly Change[]): Promise<void> {
  await Promise.all(
    childWaits(rows, ["withdrawn", "expired"]).map(([waitId]) =>
      fleet.cancel(childRunIdOf(waitId), (run) => isFor(waitId, run.input)),
    ),
  );
}

/** Answers the wait that a child's parent has for it. */
export async function tellParent(
  { store, dispatcher }: Fleet,
  { runId, waitId }: NonNullable<Job["parent"]>,
  ending: ChildEnding,
): Promise<void> {
  try {
    await store.answer(runId, waitId, ending);
  } catch (error) {
    // It has been told before, or no longer cares.
    if (!(error instanceof AnswerRejectedError || error instanceof RunNotFoundError)) throw error;
  }
  await dispatcher.wake(runId);
}

/** Of several changes to one wait, the last counts. */
function childWaits(
  rows: readonly Change[],
  statuses: readonly WaitRecord["status"][],
): [string, WaitRecord][] {
  const saved = rows.filter((row): row is Row => row.text !== undefined);
  return [...recordsOf("waits", saved)].filter(
    ([, { kind, status }]) => kind === "child" && statuses.includes(status),
  );
}

function isFor(waitId: string, input: unknown): boolean {
  return jobOf(input)?.parent?.waitId === waitId;
}
