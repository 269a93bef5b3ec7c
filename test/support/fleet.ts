import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client, Connection } from "@temporalio/client";
import { postgresStore } from "june/store/postgres";
import { sqliteStore } from "june/store/sqlite";
import { temporalClient } from "june/temporal";
import { createClient } from "june/worker";
import { expect, vi } from "vitest";
import { BIN, ROOT } from "./cli.js";
import { sql } from "./stores.js";

export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

/**
 * Workers and a client of one engine, with a database of their own: a SQLite file, or one on `server`.
 * `npm run test:system` starts the servers.
 */
export async function newFleet(engine, server = process.env.JUNE_TEST_POSTGRES_URL) {
  const { JUNE_TEST_TEMPORAL_ADDRESS: address } = process.env;
  if (!server || !address) {
    throw new Error("This test needs servers: run it with npm run test:system.");
  }
  const taskQueue = `fleet_${randomUUID().replaceAll("-", "")}`;
  const folder = mkdtempSync(join(tmpdir(), "june-fleet-"));
  writeFileSync(join(folder, "notes"), "");
  await sql(server, `CREATE DATABASE ${taskQueue}`);
  const [isTemporal, isSqlite] = [engine === "Temporal", engine === "SQLite"];
  const url = isSqlite
    ? join(folder, "runs.db")
    : Object.assign(new URL(server), { pathname: taskQueue }).href;

  const options = { store: isSqlite ? sqliteStore(url) : postgresStore(url), address, taskQueue };
  const newClient = isTemporal ? temporalClient : createClient;
  const client = newClient(options);
  // Only for the tests that wait for a takeover: on a busy machine it could cause one by itself.
  const hastyClient = newClient({ ...options, takeoverMs: 4000 });
  const temporal = new Client({ connection: Connection.lazy({ address }) });
  const workers = new Set();

  function launch(args) {
    return spawn(process.execPath, args, {
      cwd: folder,
      env: { PATH: process.env.PATH, FLEET_FOLDER: folder },
      stdio: ["ignore", "ignore", "pipe"],
    });
  }

  /** Runs programs/fleet-member.js, which starts faster than the command does. */
  const member = (task) => [
    join(ROOT, "test/system/programs/fleet-member.js"),
    JSON.stringify({ url, ...(isTemporal && { address, taskQueue }), ...task }),
  ];

  function command(flags) {
    const own = isTemporal
      ? ["worker", "--address", address, "--task-queue", taskQueue]
      : ["serve"];
    return [BIN, ...own, join(ROOT, "test/system/programs/fleet.tsx"), "--store", url, ...flags];
  }

  async function startWorker(args) {
    const worker = launch(args);
    workers.add(worker);
    worker.on("exit", () => workers.delete(worker));
    let output = "";
    await new Promise((resolve, reject) => {
      worker.stderr.on("data", (text) => (output += text).includes("Serving") && resolve(null));
      worker.on("close", (_, signal) =>
        signal ? resolve(null) : reject(new Error(`The worker ended: ${output}`)),
      );
    });
  }

  const staffWith = (count, args) =>
    Promise.all(Array.from({ length: count - workers.size }, () => startWorker(args)));

  /** Sends a signal to a worker, and gives its exit code. */
  async function end(worker, signal) {
    worker.kill(signal);
    return (await once(worker, "exit"))[0];
  }

  const notesOf = (tag) =>
    readFileSync(join(folder, "notes"), "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((note) => note.tag === tag);
  const killAll = () => Promise.all([...workers].map((worker) => end(worker, "SIGKILL")));

  const did = (tag) => notesOf(tag).map(({ what }) => what);
  const summary = async (runId) => (await options.store.list({ runId }))[0];
  const workflowOf = (runId) => temporal.workflow.getHandle(`${taskQueue}/${runId}`);

  /** Resolves once the run is parked, with no activity on any worker, and shows the wait `id`. */
  const parkedOn = (runId, id) =>
    eventually(async () => {
      const { status, waiting } = await summary(runId);
      expect([status, waiting.map((wait) => wait.id)]).toEqual([
        "waiting",
        expect.arrayContaining([id]),
      ]);
      if (isTemporal) {
        expect((await workflowOf(runId).describe()).raw.pendingActivities).toEqual([]);
      }
    });

  return {
    engine,
    url,
    options,
    client,
    hastyClient,
    end,
    killAll,
    notesOf,
    workers,
    /** Starts workers with the command, until there are `count`. */
    staff: (count, ...flags) => staffWith(count, command(flags)),
    /** The same with a program that makes its own worker, with these options. */
    staffOwn: (count, worker = {}) => staffWith(count, member({ worker })),
    /** Starts a run from a process that is killed as soon as `start` has resolved. */
    startAndDie: (...start) => once(launch(member({ start })), "exit"),
    did,
    summary,
    workflowOf,
    parkedOn,
    noted: (tag, what) => eventually(() => expect(did(tag)).toContain(what)),
    childrenOf: async (runId) =>
      (await options.store.list()).filter((run) => run.runId.startsWith(`${runId}/`)),
    /** The worker that made the last note with this tag. */
    workerOf: (tag) => [...workers].find(({ pid }) => pid === notesOf(tag).at(-1).pid),
    openGate: (tag) => writeFileSync(join(folder, tag), ""),
    closeGate: (tag) => rmSync(join(folder, tag)),
    scheduleOf: (id) => temporal.schedule.getHandle(`${taskQueue}/${id}`),
    async close() {
      await killAll();
      await Promise.all([
        client.close(),
        hastyClient.close(),
        options.store.close(),
        temporal.connection.close(),
      ]);
      await sql(server, `DROP DATABASE ${taskQueue} WITH (FORCE)`);
      rmSync(folder, { recursive: true });
    },
  };
}
