// Each document has a thread of its own. In a fan-out with `Send`, copies would cost more: its
// tasks all look in the cache before any has run, and only one of several equal ones gets a hit.
import { Annotation, START, StateGraph } from "@langchain/langgraph";
import { InMemoryCache } from "@langchain/langgraph-checkpoint";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { generateText } from "ai";
import { CONCURRENCY } from "../bill/week.js";
import { SqliteCache } from "./langgraph-cache.js";

async function pipeline({ name, documents, calls, model, file }, cache, policyFor) {
  // The path stays out of the state, and so out of the default key.
  const builder = new StateGraph(Annotation.Root({ text: Annotation() }));
  for (const call of calls) {
    const node = async (state) => {
      const { text } = await generateText({ model, system: call.instructions, prompt: state.text });
      return { text };
    };
    builder.addNode(call.name, node, { cachePolicy: policyFor(call) });
  }
  // A cached result includes its node's edges. With a node between the two calls, the first has
  // the same edge in the evaluation's graph, which would otherwise end without its second call.
  const graph = builder
    .addNode("extracted", () => ({}))
    .addEdge(START, calls[0].name)
    .addEdge(calls[0].name, "extracted")
    .addEdge("extracted", calls[1].name)
    .compile({ cache, checkpointer: SqliteSaver.fromConnString(file) });

  const configs = documents.map(({ path }) => ({
    configurable: { thread_id: `${name}/${path}` },
    durability: "sync",
  }));
  // With null for its input, a thread that a crash interrupted goes on from its checkpoint.
  const inputs = await Promise.all(
    documents.map(async ({ text }, at) =>
      (await graph.getState(configs[at])).createdAt ? null : { text },
    ),
  );
  const states = await graph.batch(inputs, configs, { maxConcurrency: CONCURRENCY });
  return states.map(({ text }) => text);
}

const onDisk = (job) => new SqliteCache(`${job.file}-cache`);

export const best = (job) =>
  pipeline(job, onDisk(job), ({ instructions }) => ({
    keyFunc: ([state]) => JSON.stringify([job.model.modelId, instructions, state.text]),
  }));
export const defaultKey = (job) => pipeline(job, onDisk(job), () => ({}));
export const basic = (job) => pipeline(job, new InMemoryCache(), () => ({ ttl: 120 }));
