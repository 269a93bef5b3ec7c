import { generate } from "june/ai";
import { workflow } from "june/core";
import { map } from "june/data";
import { sqliteStore } from "june/store/sqlite";
import { CONCURRENCY } from "./week.js";

async function pipeline({ documents, calls, model, file, runId }, { cached }) {
  async function ask(ctx, { name, instructions }, prompt) {
    return (await ctx.step(name, generate({ model, instructions, prompt }))).text;
  }
  const read = async (ctx, { text }) => ask(ctx, calls[1], await ask(ctx, calls[0], text));

  const store = sqliteStore(file);
  const { value } = await workflow(
    (ctx) => map(ctx, "documents", documents, { key: ({ path }) => path }, read),
    { store, runId, concurrency: CONCURRENCY, ...(cached && { cache: store }) },
  );
  await store.close();
  return [...value.ok.values()];
}

export const best = (job) => pipeline(job, { cached: true });
export const basic = (job) => pipeline(job, { cached: false });
