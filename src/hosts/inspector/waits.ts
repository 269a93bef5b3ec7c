import { childRunIdOf, idInChild } from "../../core/data/child-link.js";
import type { StepEntry } from "../../core/data/snapshot.js";
import { decodeValue } from "../../core/data/value.js";
import {
  type AnswerRecord,
  isAnswerTo,
  isOverdue,
  isQuestion,
  toWait,
  type Wait,
  type WaitRecord,
} from "../../core/data/wait.js";
import { bodyIds } from "../../core/history/format.js";
import type { RunSummary, Store } from "../../core/ports/store.js";
import { recordsOf, waitsOf } from "../../core/store/rows.js";
import type { Fate, ShownWaits, WaitRef } from "./protocol.js";
import { recordOf } from "./records.js";

/** A run may have thousands of waits. The rest are shown with their steps. */
const MAX_SHOWN_WAITS = 20;

/** The waits of a run, or of step `stepId` and those under it, such as a child run's. */
export async function showWaits(
  store: Store,
  { runId, waiting }: RunSummary,
  stepId: string | undefined,
  shown: readonly WaitRef[],
): Promise<ShownWaits> {
  const now = Date.now();
  const isWanted = (wait: Wait): boolean =>
    stepId === undefined || wait.stepId === stepId || wait.stepId.startsWith(`${stepId}/`);
  const isAsked = (wait: Wait): boolean => isQuestion(wait) && (wait.wakeAt ?? Infinity) > now;
  const rank = (wait: Wait): number => (wait.stepId === stepId ? 0 : isAsked(wait) ? 1 : 2);
  const pending = waiting.filter(isWanted).toSorted((a, b) => rank(a) - rank(b));
  const answered = (await unusedAnswers(store, runId)).filter(isWanted);
  const waits = [pending, answered].flatMap((each) => each.slice(0, MAX_SHOWN_WAITS));

  const open = new Set(
    pending.filter((it) => isAsked(it) || !isQuestion(it)).map((it) => it.token),
  );
  const fates = [...waits, ...shown]
    .filter(({ token }) => !open.has(token))
    .map(async (wait) => [wait.token, await fateOf(store, runId, wait, now)] as const);
  return {
    waits,
    more: Math.max(pending.length - MAX_SHOWN_WAITS, 0),
    fates: Object.fromEntries(await Promise.all(fates)),
  };
}

/** The questions whose answers the run has yet to take. */
async function unusedAnswers(store: Store, runId: string): Promise<Wait[]> {
  const answers = await store.rows(runId, "answers");
  if (answers.length === 0) return [];
  const ids = answers.map(({ id }) => id);
  return waitsOf([...answers, ...(await store.rows(runId, "waits", ids))])
    .filter(({ wait, answered }) => answered && wait.status === "open" && isQuestion(wait))
    .map(({ id, wait }) => toWait(id, wait));
}

async function fateOf(
  store: Store,
  runId: string,
  { id, token }: WaitRef,
  now: number,
): Promise<Fate | undefined> {
  // An answer is deleted only as its wait is closed, so in this order one of the two tells of it.
  const answer = await recordOf<AnswerRecord>(store, runId, "answers", id);
  const wait = await recordOf<WaitRecord>(store, runId, "waits", id);
  if (wait === undefined) return fateInChild(store, runId, { id, token }, now);
  if (wait.token !== token || wait.status === "withdrawn") return { status: "withdrawn" };
  if (wait.status === "open" && isAnswerTo(wait, answer)) return answeredWith(answer);
  if (wait.status !== "answered") {
    return isOverdue(wait, now) ? { status: "expired", at: wait.wakeAt } : undefined;
  }
  return answeredWith(
    wait.kind === "tool"
      ? await recordOf<AnswerRecord>(store, runId, "history", bodyIds.decision(id))
      : await recordOf<StepEntry>(store, runId, "steps", wait.stepId),
  );
}

function answeredWith(record: AnswerRecord | StepEntry | undefined): Fate {
  return { status: "answered", at: record?.at, answer: record && decodeValue(record) };
}

/** A step that was tried again has had several child runs, of which at most one knows the token. */
async function fateInChild(
  store: Store,
  runId: string,
  { id, token }: WaitRef,
  now: number,
): Promise<Fate | undefined> {
  for (const [waitId, { kind, stepId }] of recordsOf("waits", await store.rows(runId, "waits"))) {
    const inner = kind === "child" && idInChild(stepId, id);
    if (!inner) continue;
    const fate = await fateOf(store, childRunIdOf(waitId), { id: inner, token }, now);
    if (fate?.status !== "withdrawn") return fate;
  }
  return { status: "withdrawn" };
}
