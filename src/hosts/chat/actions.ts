// What each route does to a chat.
import { AnswerRejectedError, RunLockedError } from "../../core/data/errors.js";
import type { Decision } from "../../core/data/wait.js";
import type { Decided } from "./body.js";
import { driveTurn } from "./drive-turn.js";
import { HeldChat } from "./held-chat.js";
import { hasEnded, isInterrupted, isTool, shownParts } from "./message.js";
import type { ChatMessage, Reply, UserMessage } from "./message.js";
import type { Chat } from "./options.js";
import { Entries, LOG_START, replyId, type Turn } from "./records.js";
import { Refusal } from "./refusal.js";
import { stopTurn } from "./stop.js";
import { streamTurn } from "./stream.js";

const NO_STORE = { "cache-control": "no-store" };

export async function showMessages(chat: Chat): Promise<Response> {
  const { messages, replyTo } = await read(chat);
  const shown = messages.flatMap((message, at): ChatMessage[] => {
    const reply = replyTo(at + 1);
    const metadata = { status: reply.status };
    return [
      message,
      { id: replyId(at + 1), role: "assistant", metadata, parts: [...shownParts(reply)] },
    ];
  });
  return Response.json(shown, { headers: NO_STORE });
}

/** A reply that has ended is sent too, since it may have done so after the page loaded a part of it. */
export async function streamLast(chat: Chat): Promise<Response> {
  const { messages } = await read(chat);
  return messages.length === 0 ? noContent() : streamTurn(chat, messages.length);
}

/** Begins a turn. The last message, sent again, gets the reply that it has, which goes on if it had failed. */
export async function send(chat: Chat, message: UserMessage): Promise<Response> {
  const settings = await chat.settings();
  const held = await HeldChat.open(chat);
  if (held === undefined) {
    const { messages } = await read(chat);
    if (isRepeat(messages, message)) return streamTurn(chat, messages.length);
    throw busy();
  }
  try {
    if (!isRepeat(held.messages, message)) await held.begin(message);
  } catch (error) {
    await held.release().catch(() => {});
    throw error instanceof RunLockedError ? busy() : error;
  }
  const { number, reply } = held.last as Turn;
  if (reply.status !== "done" && reply.status !== "stopped") {
    return streamTurn(chat, number, { driven: driveTurn(chat, held, settings) });
  }
  await held.release();
  return streamTurn(chat, number);
}

/** A decision on what is no longer asked changes nothing, and the stream shows what has happened instead. */
export async function decide(
  chat: Chat,
  { decisions, parts, ...sent }: Decided,
): Promise<Response> {
  const { store, runId } = chat;
  const { messages, replyTo } = await read(chat);
  const turn = messages.findIndex((_, at) => replyId(at + 1) === sent.replyId) + 1;
  if (turn === 0) throw new Refusal(409, "The chat has no such reply.");
  const calls = replyTo(turn).parts.filter(isTool);
  const [run] = await store.list({ runId });
  for (const { id, token } of run?.waiting ?? []) {
    const given = decisions.get(token);
    if (given === undefined) continue;
    const call = calls.find(({ approval }) => approval?.id === token);
    const decision = call && isInterrupted(call) ? withDoubt(given) : given;
    await store.answer(runId, id, decision, { token }).catch((error: unknown) => {
      if (!(error instanceof AnswerRejectedError)) throw error;
    });
  }
  return streamTurn(chat, turn, { had: parts });
}

/** A bare denial would have the model say that nothing was done, or do it anew. */
function withDoubt(decision: Decision): Decision {
  if (decision.approved) return decision;
  const doubt = "An earlier attempt at this call was interrupted, and may have had an effect.";
  return { ...decision, reason: decision.reason ? `${decision.reason}\n${doubt}` : doubt };
}

export async function stop(chat: Chat): Promise<Response> {
  const { messages, replyTo } = await read(chat);
  const turn = messages.length;
  if (turn > 0 && !hasEnded(replyTo(turn))) await stopTurn(chat, turn);
  return noContent();
}

interface Stored {
  readonly messages: readonly UserMessage[];
  readonly replyTo: (turn: number) => Reply;
}

/** The log is read first: a record that replaces it meanwhile has all that it had. */
async function read({ store, runId }: Chat): Promise<Stored> {
  const log = await store.history(runId, LOG_START);
  const entries = new Entries(await store.rows(runId, "steps"));
  return { messages: entries.messages(), replyTo: (turn) => entries.reply(turn, log) };
}

/** Whether this is the last turn's message again. It refuses any other that the chat has had. */
function isRepeat(messages: readonly UserMessage[], { id, parts }: UserMessage): boolean {
  const known = messages.find((message) => message.id === id);
  if (known === undefined) return false;
  const isSame = JSON.stringify(known.parts) === JSON.stringify(parts);
  if (isSame && known === messages.at(-1)) return true;
  throw new Refusal(409, "A message cannot be changed or answered anew. Send a new one.");
}

function busy(): Refusal {
  return new Refusal(409, "The chat is busy with another message. Send this one again afterwards.");
}

function noContent(): Response {
  return new Response(null, { status: 204, headers: NO_STORE });
}
