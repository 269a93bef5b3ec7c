// Runs with one key go one at a time, oldest first. No transaction spans two runs, so a run first
// says that it wants the key and then looks for rivals: of two that do so at once, one sees the other.
import type { Standing } from "../ports/run-queues.js";
import { type Gateway, NO_ROWS } from "./gateway.js";
import { labels } from "./labels.js";
import { hasEnded, type Run } from "./runs.js";

/** `"later"` is for a run that will be made due when its turn comes, and `"again"` for one that won't. */
export type TurnAnswer = "granted" | "later" | "again";

/** Asks for the key of a run that the caller holds, and can `amend`. */
export async function askForKey(
  gateway: Gateway,
  { runId, run }: { readonly runId: string; readonly run: Run },
  amend: (standing: Standing) => Promise<void>,
): Promise<TurnAnswer> {
  if (run.key === undefined || run.turn === "granted") return "granted";
  if ((await firstInLine(gateway, run)) !== runId) {
    if (run.turn) await amend({ turn: undefined });
    return "later";
  }
  await amend({ turn: "asked" });
  const askers = await gateway.listLabelled([labels.turnAtKey(run)]);
  const rivals = askers.filter((it) => it.runId !== runId);
  await amend({ turn: rivals.length === 0 ? "granted" : undefined });
  if (rivals.length === 0) return "granted";
  return rivals.some((it) => it.run.turn === "granted") ? "later" : "again";
}

/** Makes the next run with the key of `former` due, unless it has the key already. */
export async function passKey(gateway: Gateway, former: Run): Promise<string | undefined> {
  const next = former.key === undefined ? undefined : await firstInLine(gateway, former);
  if (next === undefined) return undefined;
  let woken: string | undefined;
  await gateway.transact(next, NO_ROWS, (found, now) => {
    if (!found || hasEnded(found.run.status) || found.run.turn === "granted") return undefined;
    woken = next;
    // One that is being driven may be about to park, for a reason that no longer holds.
    return { run: { ...found.run, wakeAt: now }, changes: [] };
  });
  return woken;
}

async function firstInLine(gateway: Gateway, run: Run): Promise<string | undefined> {
  const [first] = await gateway.listLabelled([labels.needsKey(run)], { limit: 1 });
  return first?.runId;
}
