// What is taken from a page's POST: a new message, or decisions. The rest of its history is not read.
import { isPlainObject } from "../../core/data/value.js";
import type { Decision } from "../../core/data/wait.js";
import type { Part, UserMessage } from "./message.js";
import { Refusal } from "./refusal.js";

const MAX_ID_LENGTH = 256;

type Fields = Record<string, unknown>;

/** A page's copy of a reply, in which it has decided on approvals. */
export interface Decided {
  readonly replyId: string;
  /** By the id of the approval. */
  readonly decisions: ReadonlyMap<string, Decision>;
  /** They only say what this page need not be sent again. */
  readonly parts: readonly Part[];
}

export type Posted = { readonly chatId: string } & ({ readonly message: UserMessage } | Decided);

export async function readPosted(request: Request, maxBytes: number): Promise<Posted> {
  const { id, message, messages = [message], messageId } = await readJson(request, maxBytes);
  const chatId = checkId(id, "chat");
  if (!Array.isArray(messages)) throw malformed("its messages are no list");
  // A decision may be in an earlier reply than the last.
  const named = (it: unknown): boolean => isPlainObject(it) && it.id === messageId;
  const sent: unknown = (messageId && messages.findLast(named)) || messages.at(-1);
  if (!isPlainObject(sent) || !Array.isArray(sent.parts) || !sent.parts.every(isPlainObject)) {
    throw malformed("it has no message with a list of parts");
  }
  const sentId = checkId(sent.id, "message");
  if (sent.role === "user") return { chatId, message: toUserMessage(sentId, sent.parts) };
  if (sent.role !== "assistant") throw malformed("its message is neither a user's nor a reply");
  const decisions = new Map(sent.parts.flatMap(decisionIn));
  return { chatId, replyId: sentId, decisions, parts: sent.parts as Part[] };
}

export function checkId(id: unknown, of: string): string {
  if (typeof id === "string" && id !== "" && id.length <= MAX_ID_LENGTH) return id;
  throw malformed(`the id of its ${of} must be a text of 1 to ${MAX_ID_LENGTH} characters`);
}

async function readJson(request: Request, maxBytes: number): Promise<Fields> {
  // A browser sends this type to another site only if that site allows it.
  if (!/^application\/json\s*(;|$)/i.test(request.headers.get("content-type") ?? "")) {
    throw new Refusal(415, "The body must have the content type application/json.");
  }
  const tooLarge = new Refusal(413, `The body is larger than ${maxBytes} bytes.`);
  if (Number(request.headers.get("content-length")) > maxBytes) throw tooLarge;
  let bytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller): void {
      if ((bytes += chunk.length) > maxBytes) controller.error(tooLarge);
      else controller.enqueue(chunk);
    },
  });
  const body: unknown = await new Response(request.body?.pipeThrough(counter)).json().catch(() => {
    throw bytes > maxBytes ? tooLarge : malformed("its body is not JSON");
  });
  if (!isPlainObject(body)) throw malformed("its body is not an object");
  return body;
}

function toUserMessage(id: string, given: readonly Fields[]): UserMessage {
  const parts = given.flatMap(toUserPart);
  if (parts.length === 0) throw malformed("its message has neither text nor a file");
  return { id, role: "user", parts };
}

function toUserPart({ type, text, url, mediaType, filename }: Fields): UserMessage["parts"] {
  if (type === "text") {
    if (typeof text !== "string") throw malformed("a text part has no text");
    // Some providers refuse a blank text, and would in every later turn.
    return text.trim() === "" ? [] : [{ type, text }];
  }
  if (type !== "file") return [];
  // The server would fetch any other URL, from inside its own network.
  if (typeof url !== "string" || !url.startsWith("data:") || typeof mediaType !== "string") {
    throw malformed("a file needs a mediaType, and its content as a data: URL");
  }
  return [{ type, url, mediaType, ...(typeof filename === "string" && { filename }) }];
}

function decisionIn({ state, approval }: Fields): [string, Decision][] {
  if (state !== "approval-responded") return [];
  const { id, approved, reason } = isPlainObject(approval) ? approval : ({} as Fields);
  if (typeof id !== "string" || typeof approved !== "boolean") {
    throw malformed("a decision needs an id, and approved as true or false");
  }
  return [[id, { approved, ...(typeof reason === "string" && { reason }) }]];
}

export function malformed(problem: string): Refusal {
  return new Refusal(400, `The request is malformed: ${problem}.`);
}
