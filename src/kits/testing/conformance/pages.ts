import assert from "node:assert/strict";
import type { RunFilter, Store } from "../../../core/index.js";
import { type Checks, NOT_FOUND, parked, wait } from "./check.js";

/** Lists by name the runs whose ids are `<runId> <name>`. Other checks have left runs before them. */
function lister(store: Store, runId: string): (filter: RunFilter) => Promise<string> {
  return async ({ after, ...filter }) => {
    const runs = await store.list({ ...filter, after: after && `${runId} ${after}` });
    const own = runs.filter((run) => run.runId.startsWith(runId));
    return own.map((run) => run.runId.slice(runId.length + 1)).join(" ");
  };
}

export const pageChecks: Checks = {
  async "lists a page after a run, in either order of creation"({ store, other, runId }) {
    const odd = `"\0${"é".repeat(3000)}`;
    for (const name of ["e", "d", odd, "b", "a", "d"]) {
      await (await store.open(`${runId} ${name}`)).release(name === "b" ? "failed" : "done");
    }
    const list = lister(other, runId);
    assert.equal(await list({ after: "e", limit: 2 }), `d ${odd}`);
    assert.equal(await list({ after: odd, limit: 5 }), "b a");
    assert.equal(await list({ after: "a" }), "");
    assert.equal(await list({ newestFirst: true, limit: 2 }), "a b");
    assert.equal(await list({ newestFirst: true, after: odd }), "d e");
    assert.equal(await list({ newestFirst: true, status: "done", limit: 2 }), `a ${odd}`);
    // The run that a page follows need not pass the filter.
    assert.equal(await list({ status: "done", after: "b" }), "a");
    assert.equal(await list({ runId: `${runId} b`, after: "d" }), "b");
    assert.equal(await list({ runId: `${runId} b`, after: "a" }), "");
    await store.remove(`${runId} b`);
    assert.equal(await list({ after: odd, limit: 1 }), "a");
    await assert.rejects(list({ after: "b" }), NOT_FOUND);
  },

  async "lists the runs that were last updated before a time"({ store, other, runId }) {
    const input = { updatedAt: 1, text: '\0\ud800"updatedAt":1' };
    const error = { name: "Error", message: '"updatedAt":1' };
    const endAt = async (name: string, time: number): Promise<void> =>
      (await store.open(`${runId} ${name}`, { input, now: () => time })).release("failed", error);
    await endAt("a", 1000);
    await endAt("b", 3000);
    await endAt("c", 2000.5);
    await endAt("d", 1000);
    await endAt("a", 4000);
    const list = lister(other, runId);
    assert.equal(await list({ updatedBefore: 1000 }), "");
    assert.equal(await list({ updatedBefore: 2000.25 }), "d");
    assert.equal(await list({ updatedBefore: new Date(3000) }), "c d");
    assert.equal(await list({ updatedBefore: Infinity }), "a b c d");
    assert.equal(await list({ updatedBefore: 3000, status: "failed", after: "a", limit: 1 }), "c");
    assert.equal(await list({ updatedBefore: 3000, runId: `${runId} a` }), "");
  },

  async "lists a page of the runs that are due"({ store, other, runId }) {
    for (const [name, wakeAt] of Object.entries({ a: 1, b: 9, c: 3, d: undefined, e: 2, f: 1 })) {
      await parked(store, `${runId} ${name}`, [wait("review", { wakeAt })]);
    }
    const list = lister(other, runId);
    assert.equal(await list({ dueBefore: 3, after: "a", limit: 2 }), "c e");
    assert.equal(await list({ dueBefore: 3, newestFirst: true, limit: 3 }), "f e c");
  },

  async "lists the runs that have some tags"({ store, other, runId }) {
    const odd = `"\0\ud800${runId}`.slice(0, 200);
    const tagged = {
      a: { team: odd, tier: "1" },
      b: { team: odd },
      c: { tier: "1" },
      d: { team: odd, tier: "1" },
    };
    for (const [name, tags] of Object.entries(tagged)) {
      await store.queues.submit(`${runId} ${name}`, {
        queue: runId,
        input: {},
        tags,
        isDue: false,
      });
    }
    await (await store.open(`${runId} a`)).release("done");
    const list = lister(other, runId);
    assert.equal(await list({ tags: { team: odd } }), "a b d");
    assert.equal(await list({ tags: { tier: "1", team: odd }, newestFirst: true }), "d a");
    assert.equal(await list({ tags: { team: odd }, status: "waiting", after: "b", limit: 1 }), "d");
    assert.equal(await list({ tags: { team: "" } }), "");
    await store.remove(`${runId} d`);
    await (await store.open(`${runId} e`)).release("done");
    assert.equal(await list({ tags: { team: odd }, newestFirst: true, limit: 1 }), "b");
  },

  async "fills a page of interrupted runs from among the live ones"({ store, other, runId }) {
    for (const name of ["a", "b", "c", "d", "e", "f", "g"]) {
      await ("efg".includes(name) ? store : other).open(`${runId} ${name}`);
    }
    await store.close();
    const list = lister(other, runId);
    assert.equal(await list({ status: "interrupted", after: "a", limit: 2 }), "e f");
    assert.equal(await list({ status: "running", newestFirst: true, limit: 1 }), "d");
  },
};
