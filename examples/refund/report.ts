import { defineWorkflow } from "june/core";
import { allRefunds } from "./payments.js";

/** Prints what has been refunded so far. */
export const Report = defineWorkflow("report", (ctx) =>
  ctx.step("print", () => {
    const refunds = allRefunds();
    const cents = refunds.reduce((sum, refund) => sum + refund.cents, 0);
    console.log(`${refunds.length} refunds so far, for $${(cents / 100).toFixed(2)}.`);
  }),
);
