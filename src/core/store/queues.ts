import { randomToken } from "../data/key.js";
import { nextMacrotask } from "../ports/event-loop.js";
import type { RunQueues, RunState, Submission } from "../ports/run-queues.js";
import { type Gateway, NO_ROWS } from "./gateway.js";
import { passKey } from "./keys.js";
import { labels } from "./labels.js";
import { encodeInput, hasEnded, type Run, toRunState } from "./runs.js";

const REMOVALS_AT_ONCE = 200;

export function runQueues(gateway: Gateway): RunQueues {
  return {
    submit: (runId, submission) => submit(gateway, runId, submission),
    watchDue: (listener) => gateway.watchDue(listener),
    abandoned: (queue) => abandoned(gateway, queue),
    removeEnded: (...args) => removeEnded(gateway, ...args),
    bookmark: (name, to) => bookmark(gateway, name, to),

    async due(queue, limit) {
      const query = { status: "waiting", dueBefore: Date.now(), limit } as const;
      return (await gateway.listLabelled([labels.inQueue(queue)], query)).map((it) => it.runId);
    },

    async unconcluded(queue, before) {
      const found = await gateway.listLabelled([labels.unconcluded(queue)]);
      return found.filter(({ run }) => run.updatedAt < before).map((it) => it.runId);
    },

    async passKey(runId) {
      const run = await gateway.read(runId, NO_ROWS, (found) => found.run);
      return run && passKey(gateway, run);
    },

    conclude: (runId, updatedAt) =>
      gateway.transact(runId, NO_ROWS, (found) =>
        found?.run.unconcluded && found.run.updatedAt === updatedAt
          ? { run: { ...found.run, unconcluded: undefined }, changes: [] }
          : undefined,
      ),
  };
}

async function submit(
  gateway: Gateway,
  runId: string,
  { input, rows = [], isDue, ...fields }: Submission,
): Promise<RunState> {
  const encoded = encodeInput(runId, input);
  let run!: Run;
  await gateway.transact(runId, NO_ROWS, (found, now) => {
    run = found?.run ?? { ...newRun(now), ...fields, input: encoded, wakeAt: isDue ? now : null };
    return found ? undefined : { run, changes: rows };
  });
  return toRunState(run);
}

function newRun(now: number): Run {
  const times = { wakeAt: null, createdAt: now, updatedAt: now };
  return { status: "waiting", epoch: null, nonce: randomToken(), input: {}, ...times };
}

async function abandoned(gateway: Gateway, queue: string): Promise<string[]> {
  const found = await gateway.listLabelled([labels.unconcluded(queue)]);
  for (const it of await gateway.listLabelled([labels.inQueue(queue)], { status: "running" })) {
    if (it.run.epoch !== null && !(await gateway.isLocked(it.run.epoch))) found.push(it);
  }
  return found.map(({ runId }) => runId);
}

async function removeEnded(
  gateway: Gateway,
  queue: string,
  before: number,
  signal: AbortSignal,
): Promise<void> {
  const isOld = (run: Run): boolean =>
    hasEnded(run.status) && !run.unconcluded && run.updatedAt < before;

  for (const status of ["done", "failed", "aborted"] as const) {
    const query = { status, updatedBefore: before, limit: REMOVALS_AT_ONCE };
    // A page follows the last run that was kept, since the others are gone.
    for (let after: string | undefined, isFull = true; isFull;) {
      const page = await gateway.listLabelled([labels.inQueue(queue)], { ...query, after });
      isFull = page.length === REMOVALS_AT_ONCE;
      for (const { runId, run } of page) {
        // SQLite answers without a pause, and a long backlog would stall the whole process.
        await nextMacrotask();
        if (signal.aborted) return;
        const isNeeded = run.parent && (await gateway.read(run.parent, NO_ROWS, () => true));
        if (isNeeded || !isOld(run)) after = runId;
        else {
          await gateway.transact(runId, NO_ROWS, (it) =>
            it && isOld(it.run) ? "remove" : undefined,
          );
        }
      }
    }
  }
}

async function bookmark(gateway: Gateway, name: string, to = -Infinity): Promise<number> {
  let at = 0;
  await gateway.transact(`\0bookmark ${name}`, NO_ROWS, (found, now) => {
    const kept = found?.run.wakeAt;
    at = Math.max(kept ?? now, to);
    const run: Run = { ...newRun(now), status: "done", isBookmark: true, wakeAt: at };
    return at === kept ? undefined : { run, changes: [] };
  });
  return at;
}
