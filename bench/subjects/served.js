// The embedded worker, for bench/worker.js. As a process, it reports each run that goes on.
import { approval, defineWorkflow } from "june/core";
import { postgresStore } from "june/store/postgres";
import { sqliteStore } from "june/store/sqlite";
import { createClient, createWorker } from "june/worker";

const storeAt = (location) =>
  (location.startsWith("postgres") ? postgresStore : sqliteStore)(location);

export const Review = defineWorkflow("review", async (ctx) => {
  await ctx.step("consent", approval());
  await ctx.step("report", () => void process.send("woken"));
});

export async function engine({ location, work, steps }) {
  const Chain = defineWorkflow("chain", async (ctx) => {
    let length = 0;
    for (let at = 0; at < steps; at++) length += (await ctx.step(`step-${at}`, work)).length;
    return length;
  });
  const store = storeAt(location);
  await createWorker({ store, workflows: [Chain] });
  const client = createClient({ store });
  return async () => (await client.start(Chain)).result();
}

if (process.argv[1] === import.meta.filename) {
  await createWorker({ store: storeAt(process.argv[2]), workflows: [Review] });
  process.on("message", () => {
    const { user, system } = process.cpuUsage();
    process.send((user + system) / 1000);
  });
  process.send("ready");
}
