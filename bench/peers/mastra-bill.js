import { setTimeout as sleep } from "node:timers/promises";
import { Agent } from "@mastra/core/agent";
import { InMemoryServerCache } from "@mastra/core/cache";
import { Mastra } from "@mastra/core/mastra";
import { ResponseCache } from "@mastra/core/processors";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { LibSQLStore } from "@mastra/libsql";
import { z } from "zod";
import { CONCURRENCY } from "../bill/week.js";
import { SqliteCache } from "./mastra-cache.js";

/** Mastra refuses to restart a run until the dead process's lease, of 15 seconds, has run out. */
const LEASE_MS = 16_000;

const taking = (schema) => ({ inputSchema: schema, outputSchema: schema });

async function pipeline({ name, documents, calls, model, file, resumed }, cacheOptions) {
  const [first, second] = calls.map(({ name: id, instructions }) => {
    const inputProcessors = [new ResponseCache(cacheOptions)];
    const agent = new Agent({ id, name: id, instructions, model, inputProcessors });
    const execute = async ({ inputData }) => (await agent.generate(inputData)).text;
    return createStep({ id, ...taking(z.string()), execute });
  });
  const options = { storageVersion: 2 };
  const bill = createWorkflow({ id: "bill", ...taking(z.array(z.string())), options })
    .foreach(first, { concurrency: CONCURRENCY })
    .foreach(second, { concurrency: CONCURRENCY })
    .commit();

  const storage = new LibSQLStore({ id: "bill", url: `file:${file}` });
  const mastra = new Mastra({ workflows: { bill }, storage, logger: false });
  const run = await mastra.getWorkflow("bill").createRun({ runId: name });
  const { result, error } = resumed
    ? await sleep(LEASE_MS).then(() => run.restart())
    : await run.start({ inputData: documents.map(({ text }) => text) });
  if (error) throw error;
  return result;
}

export const best = (job) => pipeline(job, { cache: new SqliteCache(`${job.file}-cache`) });
export const basic = (job) => pipeline(job, { cache: new InMemoryServerCache(), ttl: 600 });
