import { appendFileSync, readFileSync } from "node:fs";

export interface Refund {
  readonly order: string;
  readonly cents: number;
}

const LEDGER = ".june/refunds.jsonl";

/** Stands in for a payment provider. Like one, it answers a repeated key with the first refund. */
export function payBack(refund: Refund, key: string): Refund {
  const earlier = readLedger().find((payment) => payment.key === key);
  if (earlier) return earlier.refund;
  appendFileSync(LEDGER, `${JSON.stringify({ key, refund })}\n`);
  return refund;
}

export function allRefunds(): Refund[] {
  return readLedger().map(({ refund }) => refund);
}

function readLedger(): { key: string; refund: Refund }[] {
  const lines = readFileSync(LEDGER, { encoding: "utf8", flag: "a+" }).split("\n").filter(Boolean);
  return lines.map((line) => JSON.parse(line) as { key: string; refund: Refund });
}
