import { isDue } from "../../core/data/wait.js";
import type { RunSummary } from "../../core/ports/store.js";
import { type DrivenTurn, driveTurn } from "./drive-turn.js";
import { HeldChat } from "./held-chat.js";
import { hasEnded, type Reply } from "./message.js";
import { nap } from "./nap.js";
import type { Chat } from "./options.js";
import { Entries, logId, messageId, NO_REPLY, shownId } from "./records.js";

/** How often a reply is looked at: in this process's memory, and in the store. */
const OWN_MS = 20;
const POLL_MS = 100;

/**
 * Gives a turn's reply again and again, until it has ended or parked. If nobody drives the turn and
 * it can go on, this process takes it up.
 */
export async function* follow(chat: Chat, turn: number, begun?: DrivenTurn): AsyncGenerator<Reply> {
  const { store, runId } = chat;
  let reply = NO_REPLY;
  for (let driven = begun; ;) {
    if (driven) {
      const fault = yield* followOwn(driven);
      if (fault !== undefined) return yield { status: "running", parts: [], errorText: fault };
    }
    // In this order, whatever changes between two reads is in the later one.
    const [run] = await store.list({ runId });
    if (run === undefined) return;
    const log = await store.history(runId, logId(turn, reply.logged));
    const entries = new Entries(
      await store.rows(runId, "steps", [shownId(turn), messageId(turn + 1)]),
    );
    reply = entries.reply(turn, log, reply);

    const canGoOn = !hasEnded(reply) && run.status !== "running" && !isParked(run, reply);
    driven = canGoOn ? await resume(chat, turn) : undefined;
    if (driven) continue;
    if (!canGoOn) {
      yield reply;
      // A page that hears of the end before the lock is free would have its next message refused.
      if (run.status !== "running" || entries.has(messageId(turn + 1))) return;
    }
    await nap(POLL_MS);
  }
}

async function* followOwn({ draft, over }: DrivenTurn): AsyncGenerator<Reply, string | undefined> {
  const ended = over.then(() => true);
  do yield { status: "running", parts: draft.parts };
  while (!(await Promise.race([ended, nap(OWN_MS)])));
  return over;
}

function isParked(run: RunSummary, reply: Reply): boolean {
  return run.status === "waiting" && reply.status === "waiting" && !isDue(run, Date.now());
}

async function resume(chat: Chat, turn: number): Promise<DrivenTurn | undefined> {
  const settings = await chat.settings();
  const held = await HeldChat.open(chat);
  if (held?.last?.number === turn && !hasEnded(held.last.reply)) {
    return driveTurn(chat, held, settings);
  }
  await held?.release();
  return undefined;
}
