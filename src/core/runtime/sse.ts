import type { RunEvent } from "../data/events.js";
import { toJsonText } from "../data/json-text.js";
import { checkCount } from "../data/limits.js";
import type { RunHandle } from "./handle.js";

/** What a reader of {@link sseResponse} gets: a run's event, or word of those that it missed. */
export type SseEvent = RunEvent | { readonly type: "stream.skipped"; readonly count: number };

/** The options of {@link sseResponse}. */
export interface SseOptions {
  /** Chooses the events to send. `run.settled` is always sent, since it tells a page to close. */
  readonly filter?: (event: RunEvent) => boolean;
  /** Also sends `step.part` events, which have the model's reasoning and its tools' inputs and outputs. */
  readonly parts?: boolean;
  /** How much may wait for a slow reader before events are skipped. The default is 4 MB. */
  readonly maxBufferBytes?: number;
}

/** Often enough that no proxy takes a quiet stream for dead, and that a dead one is noticed. */
const HEARTBEAT_MS = 15_000;

/**
 * A run's events from now on, as server-sent events: one JSON message each, up to `run.settled`.
 * The run never waits for the reader, and goes on if the reader leaves.
 */
export function sseResponse(
  run: Pick<RunHandle, "events">,
  { filter, parts = false, maxBufferBytes = 4 * 1024 * 1024 }: SseOptions = {},
): Response {
  checkCount(maxBufferBytes, "maxBufferBytes");
  const events = run.events();
  const backlog = new Backlog(maxBufferBytes);
  const heartbeat = setInterval(() => backlog.beat(), HEARTBEAT_MS);
  let cancelled = false;

  async function collect(): Promise<void> {
    for await (const event of events) {
      if (event.type === "step.part" && !parts) continue;
      if (event.type === "run.settled" || (filter?.(event) ?? true)) backlog.add(event);
    }
  }

  const body = new ReadableStream<Uint8Array>(
    {
      start(controller) {
        // Some servers hold the headers back until the body's first bytes.
        backlog.beat();
        void collect()
          .catch((error: unknown) => controller.error(error))
          .finally(() => {
            clearInterval(heartbeat);
            backlog.end();
          });
      },
      async pull(controller) {
        const chunk = await backlog.take();
        if (cancelled) return;
        if (chunk === undefined) controller.close();
        else controller.enqueue(chunk);
      },
      async cancel() {
        cancelled = true;
        await events.return?.();
      },
    },
    { highWaterMark: 0 },
  );
  return new Response(body, {
    headers: {
      "content-type": "text/event-stream; charset=utf-8",
      "cache-control": "no-cache, no-transform",
      "x-accel-buffering": "no",
    },
  });
}

const encoder = new TextEncoder();

/** The messages that the reader has not taken yet. Once it is full, it only counts them. */
class Backlog {
  readonly #maxBytes: number;
  #text = "";
  #bytes = 0;
  #skipped = 0;
  #ended = false;
  #wake: (() => void) | undefined;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  add(event: RunEvent): void {
    if (event.type === "run.settled") this.#reportSkipped();
    if (event.type === "run.settled" || this.#bytes < this.#maxBytes) this.#append(message(event));
    else this.#skipped++;
  }

  beat(): void {
    if (this.#bytes === 0) this.#append(":\n\n");
  }

  end(): void {
    this.#ended = true;
    this.#wake?.();
  }

  /** All that is waiting, as soon as there is any. Undefined after the end. */
  async take(): Promise<Uint8Array | undefined> {
    if (this.#bytes === 0 && !this.#ended) await new Promise<void>((wake) => (this.#wake = wake));
    if (this.#bytes === 0) return undefined;
    this.#reportSkipped();
    const chunk = encoder.encode(this.#text);
    this.#text = "";
    this.#bytes = 0;
    return chunk;
  }

  #reportSkipped(): void {
    if (this.#skipped > 0) this.#append(message({ type: "stream.skipped", count: this.#skipped }));
    this.#skipped = 0;
  }

  #append(text: string): void {
    this.#text += text;
    this.#bytes += encoder.encode(text).length;
    this.#wake?.();
  }
}

/** JSON escapes line breaks, so no text in an event can end its message or forge another. */
function message(event: SseEvent): string {
  return `data: ${toJsonText(event)}\n\n`;
}
