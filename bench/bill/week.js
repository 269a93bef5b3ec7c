// A week of a document pipeline, and what it must answer and pay, worked out from its inputs alone.
import { createHash } from "node:crypto";

export const CONCURRENCY = 8;

const extract = { name: "extract", instructions: "List the parties and sums in this invoice." };
const summarize = { name: "summarize", instructions: "Summarize these facts." };
const reworded = { name: "summarize", instructions: "Summarize these facts in one line." };
const grade = { name: "grade", instructions: "Grade this list of facts from 1 to 5." };

const invoices = (from, count) =>
  Array.from({ length: count }, (_, at) => from + at).map((number) => ({
    path: `inbox/${number}.txt`,
    text: `Invoice ${number}: customer ${number % 17} owes ${100 + number * 7} euros.`,
  }));

const copyOf = ({ path, text }) => ({ path: path.replace(".txt", " copy.txt"), text });

/** A copy beside its original is asked for at the same moment, and one at the end long after. */
function withCopies(originals) {
  const beside = originals.flatMap((it, at) => (at % 18 === 0 ? [it, copyOf(it)] : [it]));
  return [...beside, ...originals.filter((_, at) => at % 18 === 1).map(copyOf)];
}

const first = withCopies(invoices(0, 180));
const moved = first.map(({ path, text }) => ({ path: path.replace("inbox", "archive"), text }));
const more = [...moved, ...invoices(180, 20)];
const all = [...more, ...invoices(200, 50)];

/** Each document goes through a stage's two `calls`, of which the second reads the first's reply. */
export const week = [
  { name: "first run", documents: first },
  { name: "edit", documents: first, calls: [extract, reworded] },
  { name: "undo", documents: first },
  { name: "move", documents: moved },
  { name: "new", documents: more },
  { name: "crash", documents: all, crashAfter: 30 },
  { name: "tomorrow", documents: all, runId: "tomorrow" },
  { name: "evaluation", documents: all.slice(-50), calls: [extract, grade], runId: "evaluation" },
].map((stage) => ({ runId: "today", calls: [extract, summarize], ...stage }));

export const replyTo = (instructions, prompt) =>
  createHash("sha256").update(`${instructions}\n${prompt}`).digest("hex");

/** The right replies to a stage's two calls for a document. */
export function repliesFor({ calls }, { text }) {
  const facts = replyTo(calls[0].instructions, text);
  return [facts, replyTo(calls[1].instructions, facts)];
}

/** For each stage, how many requests it needs that the week has not needed before. */
export function idealBill() {
  const known = new Set();
  return week.map((stage) => {
    const before = known.size;
    for (const reply of stage.documents.flatMap((it) => repliesFor(stage, it))) known.add(reply);
    return known.size - before;
  });
}
