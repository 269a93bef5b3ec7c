import { AnswerRejectedError, RunLockedError } from "../../core/data/errors.js";
import { HeldChat } from "./held-chat.js";
import { nap } from "./nap.js";
import type { Chat } from "./options.js";
import { messageId, stopId } from "./records.js";

/** How long a process gets to stop its turn, and so to save what the turn has said and spent. */
const PATIENCE_MS = 2000;
const POLL_MS = 25;

/** Ends a turn, whether it is parked, has lost its process, or is driven by any process. */
export async function stopTurn(chat: Chat, turn: number): Promise<void> {
  const { store, runId } = chat;
  await store.answer(runId, stopId(turn), true).catch((error: unknown) => {
    if (!(error instanceof AnswerRejectedError)) throw error;
  });
  const deadline = Date.now() + PATIENCE_MS;
  for (let takeover = false; !takeover; await nap(POLL_MS)) {
    takeover = Date.now() > deadline;
    if ((await store.rows(runId, "steps", [messageId(turn + 1)])).length > 0) return;
    const held = await HeldChat.open(chat, takeover);
    if (held === undefined) continue;
    return held
      .stop(turn)
      .finally(() => held.release())
      .catch((error: unknown) => {
        // Another stop has taken the run in its turn.
        if (!(error instanceof RunLockedError)) throw error;
      });
  }
}
