import { createStore, memoryStore } from "june/core";
import { createClient, createWorker } from "june/worker";
import { expect, onTestFinished } from "vitest";
import { memoryBackend } from "../../src/core/store/memory.js";
import { newSqliteFile, storeAt } from "../support/stores.js";

/** A backend as one for June 0.1 is: it has no pages, and drops labels. */
function firstBackend() {
  const { listPage: _, ...backend } = memoryBackend();
  return createStore(backend);
}

export const stores = [
  ["memory", memoryStore],
  ["SQLite", () => storeAt(newSqliteFile())],
  ["a backend for June 0.1", firstBackend],
] as const;

/** A client, and the function that starts a worker on its store. Both go with the test. */
export function engineOn(store = memoryStore()) {
  const client = createClient({ store });
  onTestFinished(() => client.close());
  async function serve(workflows, options = {}) {
    const worker = await createWorker({ store, workflows, ...options });
    onTestFinished(() => worker.stop());
    return worker;
  }
  const until = (runId, expected) =>
    expect
      .poll(async () => (await store.list({ runId }))[0], { timeout: 20_000 })
      .toMatchObject(expected);
  const ids = async (filter?) => (await store.list(filter)).map(({ runId }) => runId);
  return { store, client, serve, until, ids };
}
