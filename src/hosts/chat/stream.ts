import type { UIMessageChunk } from "ai";
import { PageCopy } from "./chunks.js";
import type { DrivenTurn } from "./drive-turn.js";
import { follow } from "./follow.js";
import { type Part, type Reply, shownParts } from "./message.js";
import type { Chat } from "./options.js";
import { replyId } from "./records.js";

const HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-store, no-transform",
  "x-accel-buffering": "no",
  "x-vercel-ai-ui-message-stream": "v1",
};
/** Proxies close a connection that is quiet for long. */
const KEEP_ALIVE_MS = 15_000;
const OUT_OF_DATE = "This reply has changed since it was shown. Load it again.";

interface From {
  /** The parts that the page has, and will add to. */
  readonly had?: readonly Part[];
  readonly driven?: DrivenTurn;
}

/** Streams a turn's reply. It goes at its reader's pace, and the turn doesn't depend on it. */
export function streamTurn(chat: Chat, turn: number, { had = [], driven }: From = {}): Response {
  const batches = chunksOf(chat, turn, follow(chat, turn, driven), new PageCopy(had));
  const encoder = new TextEncoder();
  let isCancelled = false;

  async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    const send = (text: string): void => controller.enqueue(encoder.encode(text));
    for (const since = Date.now(); Date.now() - since < KEEP_ALIVE_MS;) {
      const { done, value } = await batches.next();
      if (isCancelled) return;
      if (done) {
        send("data: [DONE]\n\n");
        return controller.close();
      }
      if (value.length > 0) {
        return send(value.map((it) => `data: ${JSON.stringify(it)}\n\n`).join(""));
      }
    }
    send(": waiting\n\n");
  }

  const body = new ReadableStream({ pull, cancel: () => void (isCancelled = true) });
  return new Response(body, { headers: HEADERS });
}

async function* chunksOf(
  chat: Chat,
  turn: number,
  replies: AsyncIterable<Reply>,
  page: PageCopy,
): AsyncGenerator<UIMessageChunk[], void> {
  let last: Reply | undefined;
  try {
    for await (const reply of replies) {
      const chunks = page.update(shownParts(reply));
      if (chunks === undefined) return yield [{ type: "error", errorText: OUT_OF_DATE }];
      // A page that resumes empties its message at `start`, so the parts come in the same breath.
      const messageMetadata = { status: reply.status };
      yield last
        ? chunks
        : [{ type: "start", messageId: replyId(turn), messageMetadata }, ...chunks];
      last = reply;
    }
  } catch (error) {
    return yield [{ type: "error", errorText: chat.report(error) }];
  }
  const { status = "stopped", errorText } = last ?? {};
  yield [
    { type: "message-metadata", messageMetadata: { status } },
    errorText === undefined ? { type: "finish" } : { type: "error", errorText },
  ];
}
