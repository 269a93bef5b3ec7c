import { tool } from "ai";
import { Agent, defineWorkflow, idempotencyKey, Result, Step } from "june";
import type { ReactNode } from "react";
import { z } from "zod";
import { model } from "./model.js";
import { payBack } from "./payments.js";

const refund = tool({
  description: "Refunds an order, in whole or in part.",
  inputSchema: z.object({ order: z.string(), cents: z.number().int().positive() }),
  needsApproval: true,
  // After a crash in mid-payment June asks for approval again. The key stops a second payment.
  execute: (input, options) => payBack(input, `${idempotencyKey(options)}:${input.order}`),
});

/** Answers a customer's message, and refunds them if a person agrees. */
function RefundAgent({ message }: { message: string }): ReactNode {
  return (
    <Agent
      model={model}
      instructions="You handle refunds for a shop. Use the tool, then say what came of it."
      tools={{ refund }}
    >
      {/* Final, so that no edit to the agent refunds a ticket again. */}
      <Step id="reply" prompt={message} final>
        {({ output }) => <Result value={output} />}
      </Step>
    </Agent>
  );
}

export const Refund = defineWorkflow<{ message: string }, string>("refund", RefundAgent);
