// Serves a chat over HTTP. Its reply calls a tool, then one that needs approval, and then says a few words.
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { jsonSchema, tool } from "ai";
import { stepContext } from "june/ai";
import { chatHandler } from "june/chat";
import { scriptedModel } from "june/testing";
import { heldAt } from "../../chat/held-model.js";
import { args, report, store } from "./report.js";

const never = new Promise(() => {});
const inputSchema = jsonSchema({ type: "object" });

function effect(id) {
  report("effect", { id });
  return id === args.hangIn ? never : "ok";
}

const tools = {
  look: tool({ inputSchema, execute: () => effect("look") }),
  refund: tool({
    inputSchema,
    needsApproval: true,
    async execute(_, options) {
      const ctx = stepContext(options);
      for (const id of ["pay", "mail"]) await ctx.step(id, () => effect(id));
    },
  }),
};

const replies = [
  { text: "Looking.", toolCalls: [{ toolName: "look" }] },
  { toolCalls: [{ toolName: "refund" }] },
  `Refunded by ${args.name} just now.`,
];
const model = heldAt(
  args.hangIn,
  never,
  scriptedModel(({ turn }) => replies[turn]),
);
const agent = { model, tools, instructions: `You are ${args.name}.` };
const handler = chatHandler({ store, authorize: () => true, agent });

const server = createServer(async (incoming, outgoing) => {
  const { method, headers, url } = incoming;
  const body = method === "POST" ? incoming : undefined;
  const response = await handler(
    new Request(`http://127.0.0.1${url}`, { method, headers, body, duplex: "half" }),
  );
  outgoing.writeHead(response.status, Object.fromEntries(response.headers));
  await pipeline(Readable.from(response.body ?? []), outgoing).catch(() => {});
}).listen(0, "127.0.0.1", () => report("listening", server.address()));
