import { type InferUITools, tool, type UIMessage } from "ai";
import { generate, idempotencyKey, stepContext } from "june/ai";
import type { ChatMessage, ChatStep } from "june/chat";
import { z } from "zod";
import * as shop from "./shop";

const order = z.string().describe("The order's number");

const investigatorTools = {
  trackParcel: tool({
    description: "Says where an order's parcel is.",
    inputSchema: z.object({ order }),
    execute: (input) => shop.trackParcel(input.order),
  }),
  readPolicy: tool({
    description: "Gives the policy on refunds.",
    inputSchema: z.object({}),
    execute: () => shop.readPolicy(),
  }),
};

export const tools = {
  findOrder: tool({
    description: "Looks up an order. It gives null if there is none.",
    inputSchema: z.object({ order }),
    execute: (input) => shop.findOrder(input.order),
  }),

  investigate: tool({
    description: "Has an investigator find out whether a problem with an order earns a refund.",
    inputSchema: z.object({ order, problem: z.string() }),
    async execute(input, options) {
      // A sub-agent is a step inside the tool. It is saved, and the page sees it work.
      const investigator = generate({
        instructions: "Check the parcel and the policy. Say in two sentences if a refund is due.",
        prompt: `Order ${input.order}: ${input.problem}`,
        tools: investigatorTools,
        stream: true,
      });
      return (await stepContext(options).step("investigator", investigator)).text;
    },
  }),

  refund: tool({
    description: "Refunds an order, once the customer has confirmed it.",
    inputSchema: z.object({ order, cents: z.number().int().positive() }),
    needsApproval: true,
    execute: (input, options) =>
      shop.payBack(input.order, input.cents, `${idempotencyKey(options)}:${input.order}`),
  }),
};

/** A message of this chat, with the types of its tools' inputs and outputs. */
export type Message = UIMessage<
  ChatMessage["metadata"],
  { step: ChatStep },
  InferUITools<typeof tools>
>;
