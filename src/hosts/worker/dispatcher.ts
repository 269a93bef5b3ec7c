import { EventEmitter } from "node:events";
import type { Store } from "../../core/ports/store.js";
import { closedWhileWaiting, type Dispatcher } from "../fleet/dispatcher.js";
import { Fleet, storeOf } from "../fleet/fleet.js";
import { EMBEDDED_QUEUE } from "../fleet/job.js";
import type { ClientOptions } from "../fleet/types.js";

const FIRST_LOOK_MS = 25;
const LATEST_LOOK_MS = 500;

/** Clients and workers that share one store object needn't wait for each other's next look at it. */
const newsByStore = new WeakMap<Store, EventEmitter>();

export const WORK_TO_DO = Symbol("work to do");

/** It emits {@link WORK_TO_DO}, and {@link endOf} a run that a worker has ended. */
export function newsOf(store: Store): EventEmitter {
  const news = newsByStore.get(store) ?? new EventEmitter().setMaxListeners(0);
  newsByStore.set(store, news);
  return news;
}

export const endOf = (runId: string): string => `end of ${runId}`;

export function embeddedFleet(options: ClientOptions): Fleet {
  const store = storeOf(options, "june/worker");
  return new Fleet(store, embeddedDispatcher(newsOf(store)));
}

/** There is no server to tell: workers find all in the store, and so do those who await a result. */
function embeddedDispatcher(news: EventEmitter): Dispatcher {
  const waiters = new Set<() => void>();
  let isClosed = false;
  const announce = async (): Promise<void> => void news.emit(WORK_TO_DO);

  function nextLook(runId: string, ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(look, ms);
      news.on(endOf(runId), look);
      waiters.add(look);
      function look(): void {
        clearTimeout(timer);
        news.off(endOf(runId), look);
        waiters.delete(look);
        resolve();
      }
    });
  }

  return {
    queue: EMBEDDED_QUEUE,
    readsStore: true,
    connect: async () => {},
    enqueue: announce,
    wake: announce,

    async awaitEnd(runId, looks) {
      // Each look costs a query, so the more runs are awaited, the longer the wait between two.
      const ms = Math.max(Math.min(FIRST_LOOK_MS * 2 ** looks, LATEST_LOOK_MS), 5 * waiters.size);
      if (!isClosed) await nextLook(runId, ms);
      if (isClosed) throw closedWhileWaiting(runId);
    },

    async close() {
      isClosed = true;
      for (const look of waiters) look();
    },
  };
}
