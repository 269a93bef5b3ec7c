import { AnswerRejectedError, quote, UsageError } from "../../core/data/errors.js";
import { type Decision, isApproval, type Wait } from "../../core/data/wait.js";
import type { RunSummary, Store } from "../../core/ports/store.js";
import { jobOf as fleetJobOf } from "../fleet/job.js";
import type { FlagValues } from "./command.js";
import { isJob } from "./job.js";
import { resumeAsBefore } from "./resume-command.js";
import { type StoreFlag, storeFlag, withRun } from "./store.js";
import { count, note, oneLine, paint } from "./view/text.js";
import { countRetried } from "./view/void-decisions.js";

export const tokenFlag = {
  token: { value: "<token>", help: "Answer only the request that has this token" },
} as const;

export const decisionFlags = {
  reason: { value: "<text>", help: "Why, for the workflow or the model to read" },
  by: { value: "<name>", help: "Who decided" },
  ...tokenFlag,
  ...storeFlag,
} as const;

/** Decides the approval that `name` means: a wait's id, its step's, or the only one pending. */
export function decide(
  { reason, by, token, ...flags }: FlagValues<typeof decisionFlags>,
  runId: string,
  name: string | undefined,
  decision: Omit<Decision, "reason" | "by">,
): Promise<void> {
  return withRun(flags, runId, async (store, run) => {
    const wait = findApproval(run, name, token);
    const { id } = wait;
    const given = {
      ...decision,
      ...(reason !== undefined && { reason }),
      ...(by !== undefined && { by }),
    };
    await store.answer(runId, id, given, { token: wait.token });
    await confirm(store, runId, `${decision.approved ? "Approved" : "Denied"} ${id}.`, flags);
    await noteRisk(store, run, flags);
  });
}

async function noteRisk(
  store: Store,
  { runId, input, status }: RunSummary,
  flags: StoreFlag,
): Promise<void> {
  if (!isJob(input) || status === "running") return;
  const retried = await countRetried(store, runId);
  const keeping = await resumeAsBefore(store, runId, flags, "--keep-failures");
  if (retried === 0 || keeping === (await resumeAsBefore(store, runId, flags))) return;
  const risk = `That tries ${count(retried, "failed step")} again, and if the request changes then, this decision is void.`;
  note(paint("yellow", `${risk}\n${oneLine(`To keep it: ${keeping}`)}`));
}

/** Says what was done and, unless a process or a fleet is driving the run, how to go on with it. */
export async function confirm(
  store: Store,
  runId: string,
  done: string,
  flags: StoreFlag,
): Promise<void> {
  const [run] = await store.list({ runId });
  const next = run && (await howToGoOn(store, run, flags));
  note(oneLine(next ? `${done} ${next}` : done));
}

async function howToGoOn(
  store: Store,
  { runId, status, input }: RunSummary,
  flags: StoreFlag,
): Promise<string | undefined> {
  if (status === "running") return undefined;
  if (isJob(input)) return `Go on with: ${await resumeAsBefore(store, runId, flags)}`;
  if (!fleetJobOf(input)) return "To go on, run its program again with this run id.";
  return status === "waiting" ? undefined : "To go on, call resume() on it from a client.";
}

function findApproval(
  { runId, waiting }: RunSummary,
  name: string | undefined,
  token: string | undefined,
): Wait {
  const pending = waiting.filter(isApproval);
  const [match, ...others] = pending
    .filter(({ id, stepId }) => name === undefined || name === id || name === stepId)
    .filter((wait) => token === undefined || token === wait.token);
  if (match !== undefined && others.length === 0) return match;
  if (token !== undefined) {
    throw new AnswerRejectedError(
      name ?? token,
      "withdrawn",
      'no pending request there has that token. "june show" lists what the run asks now.',
    );
  }
  if (pending.length === 0) throw new UsageError(`Run ${quote(runId)} waits for no approval.`);
  const problem = match ? "several pending approvals" : `no pending approval ${quote(name)}`;
  const ids = pending.map(({ id }) => `\n  ${oneLine(id)}`).join("");
  throw new UsageError(`Run ${quote(runId)} has ${problem}. Name one of these:${ids}`);
}
