import type * as Cause from "effect/Cause";
import * as Effect from "effect/Effect";
import * as Exit from "effect/Exit";
import * as Queue from "effect/Queue";
import type { RunEvent } from "../data/events.js";
import type { ObserverHooks } from "../ports/observer.js";
import type { Observers } from "./observers.js";

/** A run's events from now on. It ends after `run.settled`, which is all that a later reader gets. */
export function eventStream(
  observers: Pick<Observers, "addReader" | "removeReader">,
): AsyncIterableIterator<RunEvent> {
  const unread = Effect.runSync(Queue.unbounded<RunEvent, Cause.Done>());
  const reader: ObserverHooks = {
    onEvent(event) {
      Queue.offerUnsafe(unread, event);
      if (event.type !== "run.settled") return;
      observers.removeReader(reader);
      Queue.endUnsafe(unread);
    },
  };
  observers.addReader(reader);
  return {
    [Symbol.asyncIterator]() {
      return this;
    },
    async next() {
      const exit = await Effect.runPromiseExit(Queue.take(unread));
      return Exit.isSuccess(exit) ? { done: false, value: exit.value } : END;
    },
    async return() {
      observers.removeReader(reader);
      Queue.shutdownUnsafe(unread);
      return END;
    },
  };
}

const END = { done: true, value: undefined } as const;
