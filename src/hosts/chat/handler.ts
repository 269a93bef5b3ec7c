import { decide, send, showMessages, stop, streamLast } from "./actions.js";
import { checkId, malformed, readPosted } from "./body.js";
import { type Chat, chatOf, type ChatOptions, checkChatOptions } from "./options.js";
import { Refusal } from "./refusal.js";

type Action = (chat: Chat) => Promise<Response>;

/** By method and by what follows the chat's id in the path. */
const ROUTES = new Map<string, Action>([
  ["GET ", showMessages],
  ["GET /stream", streamLast],
  ["POST /stop", stop],
]);

/**
 * Serves the AI SDK's `useChat` from a store, so that a chat outlasts reloads, crashes and deploys.
 * Give it every GET and POST under `/api/chat`.
 */
export function chatHandler(options: ChatOptions): (request: Request) => Promise<Response> {
  checkChatOptions(options);
  return async (request) => {
    let chat: Chat | undefined;
    try {
      const [chatId, act] = await route(options, request);
      chat = chatOf(options, chatId, request);
      // In plain JavaScript it may give anything, such as a Response that is meant to refuse.
      const verdict: unknown = await options.authorize(request, chatId);
      if (verdict !== true) throw new Refusal(403, "You may not use this chat.");
      return await act(chat);
    } catch (error) {
      if (error instanceof Refusal) return new Response(error.message, { status: error.status });
      if (chat === undefined) throw error;
      return new Response(chat.report(error), { status: 500 });
    }
  };
}

async function route(options: ChatOptions, request: Request): Promise<[chatId: string, Action]> {
  const { api = "/api/chat", maxBodyBytes = 10_000_000 } = options;
  const [base, path] = [api, new URL(request.url).pathname].map((it) => it.replace(/\/$/, "")) as [
    string,
    string,
  ];
  if (path === base && request.method === "POST") {
    const posted = await readPosted(request, maxBodyBytes);
    return [
      posted.chatId,
      (chat) => ("message" in posted ? send(chat, posted.message) : decide(chat, posted)),
    ];
  }
  const [, id, rest] = /^\/([^/]+)(.*)$/.exec(path.slice(base.length)) ?? [];
  const act = path.startsWith(base) && ROUTES.get(`${request.method} ${rest}`);
  if (id !== undefined && act) return [checkId(decode(id), "chat"), act];
  throw new Refusal(
    404,
    `The routes are POST ${base}, GET ${base}/:id, GET ${base}/:id/stream and POST ${base}/:id/stop.`,
  );
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw malformed("the id in its path is not percent-encoded text");
  }
}
