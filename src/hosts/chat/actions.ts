// What each route does to a chat.
import { AnswerRejectedError, RunLockedError } from "../../core/data/errors.js";
import type { Decided } from "./body.js";
import { driveTurn } from "./drive-turn.js";
import { HeldChat } from "./held-chat.js";
import { type ChatMessage, hasEnded, shownParts, type UserMessage } from "./message.js";
import type { Chat } from "./options.js";
import { Entries, LOG_START, replyId, type Turn } from "./records.js";
import { Refusal } from "./refusal.js";
import { stopTurn } from "./stop.js";
import { streamTurn } from "./stream.js";

const NO_STORE = { "cache-control": "no-store" };

export async function showMessages(chat: Chat): Promise<Response> {
  const messages = (await readTurns(chat)).flatMap(({ number, message, reply }): ChatMessage[] => [
    message,
    {
      id: replyId(number),
      role: "assistant",
      metadata: { status: reply.status },
      parts: [...shownParts(reply)],
    },
  ]);
  return Response.json(messages, { headers: NO_STORE });
}

/** A reply that has ended is sent too, since it may have done so after the page loaded a part of it. */
export async function streamLast(chat: Chat): Promise<Response> {
  const { length } = await readTurns(chat);
  return length === 0 ? noContent() : streamTurn(chat, length);
}

/** Begins a turn. The last message, sent again, gets the reply that it has, which goes on if it had failed. */
export async function send(chat: Chat, message: UserMessage): Promise<Response> {
  const turns = await readTurns(chat);
  const isRetry = isRepeat(turns, message);
  if (isRetry && turns.at(-1)?.reply.status !== "failed") return streamTurn(chat, turns.length);
  const settings = await chat.settings();
  const held = await HeldChat.open(chat);
  if (held === undefined) throw busy();
  try {
    // Another request may have had the chat since it was read.
    if (held.turns.length !== turns.length) throw busy();
    if (!isRetry) await held.begin(message);
    else if (held.last?.reply.status !== "failed") throw busy();
  } catch (error) {
    await held.release().catch(() => {});
    throw error instanceof RunLockedError ? busy() : error;
  }
  return streamTurn(chat, held.turns.length, { driven: driveTurn(chat, held, settings) });
}

/** A decision on what is no longer asked changes nothing, and the stream shows what has happened instead. */
export async function decide(
  chat: Chat,
  { decisions, parts, ...sent }: Decided,
): Promise<Response> {
  const { store, runId } = chat;
  const turn = (await readTurns(chat)).find(({ number }) => replyId(number) === sent.replyId);
  if (turn === undefined) throw new Refusal(409, "The chat has no such reply.");
  const [run] = await store.list({ runId });
  for (const { id, token } of run?.waiting ?? []) {
    const decision = decisions.get(token);
    if (decision === undefined) continue;
    await store.answer(runId, id, decision, { token }).catch((error: unknown) => {
      if (!(error instanceof AnswerRejectedError)) throw error;
    });
  }
  return streamTurn(chat, turn.number, { had: parts });
}

export async function stop(chat: Chat): Promise<Response> {
  const last = (await readTurns(chat)).at(-1);
  if (last && !hasEnded(last.reply)) await stopTurn(chat, last.number);
  return noContent();
}

/** The log is read first: a record that replaces it meanwhile has all that it had. */
async function readTurns({ store, runId }: Chat): Promise<Turn[]> {
  const log = await store.history(runId, LOG_START);
  return new Entries(await store.rows(runId, "steps")).turns(log);
}

/** Whether this is the last turn's message again. It refuses any other that the chat has had. */
function isRepeat(turns: readonly Turn[], message: UserMessage): boolean {
  const known = turns.find((turn) => turn.message.id === message.id);
  if (known === undefined) return false;
  const isSame = JSON.stringify(known.message.parts) === JSON.stringify(message.parts);
  if (isSame && known === turns.at(-1)) return true;
  throw new Refusal(409, "A message cannot be changed or answered anew. Send a new one.");
}

function busy(): Refusal {
  return new Refusal(409, "The chat is busy with another message. Send this one again afterwards.");
}

function noContent(): Response {
  return new Response(null, { status: 204, headers: NO_STORE });
}
