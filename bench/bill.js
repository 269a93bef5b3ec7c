// The requests that a week of a document pipeline pays for, and the stale answers that it gives.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { startModel } from "./bill/model.js";
import { CONCURRENCY, idealBill, repliesFor, week } from "./bill/week.js";
import { newFile, show, subjectEnv, table, within } from "./harness.js";

const script = fileURLToPath(new URL("bill/stage.js", import.meta.url));

const SET_UPS = [
  { title: "June with `cache`", subject: "bill/june", setUp: "best", limited: true },
  { title: "LangGraph at its best", subject: "peers/langgraph-bill", setUp: "best" },
  { title: "Mastra at its best", subject: "peers/mastra-bill", setUp: "best" },
  { title: "June without `cache`", subject: "bill/june", setUp: "basic" },
  { title: "LangGraph's example", subject: "peers/langgraph-bill", setUp: "basic" },
  { title: "Mastra's example", subject: "peers/mastra-bill", setUp: "basic" },
  { title: "LangGraph on disk, default key", subject: "peers/langgraph-bill", setUp: "defaultKey" },
];

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** Runs a stage in a new process. With `crashAfter`, it is killed after that many replies. */
async function runProcess(request, crashAfter) {
  const kill = () => running.child.kill("SIGKILL");
  const model = await startModel({ answers: crashAfter, onFull: kill });
  const args = [script, JSON.stringify({ ...request, url: model.url })];
  const options = { env: subjectEnv("production"), timeout: 600_000 };
  const running = promisify(execFile)(process.execPath, args, options);
  try {
    const { stdout } = await running;
    if (crashAfter) throw new Error(`${request.subject} ended before it could be killed.`);
    return { paid: model.paid(), answers: JSON.parse(stdout.trim().split("\n").at(-1)) };
  } catch (error) {
    if (crashAfter && error.signal === "SIGKILL") return { paid: model.paid() };
    throw error;
  } finally {
    model.stop();
  }
}

/** An answer is stale if it was right in another stage. Any other wrong one is a fault of the set-up. */
function countStale(stage, answers) {
  return stage.documents.filter((document, at) => {
    const isRightIn = (it) => answers[at] === repliesFor(it, document)[1];
    if (!week.some(isRightIn)) {
      throw new Error(`In the stage "${stage.name}", ${document.path} got ${answers[at]}.`);
    }
    return !isRightIn(stage);
  }).length;
}

async function runWeek({ subject, setUp }) {
  const file = newFile();
  const bills = [];
  let stale = 0;
  for (const stage of week) {
    const request = { subject, setUp, file, stage: stage.name };
    const crashed = stage.crashAfter && (await runProcess(request, stage.crashAfter));
    const { paid, answers } = await runProcess({ ...request, resumed: Boolean(crashed) });
    bills.push(paid + (crashed?.paid ?? 0));
    stale += countStale(stage, answers);
  }
  return { bills, stale };
}

export async function bill() {
  const columns = ["set-up", ...week.map(({ name }) => name), "paid", "stale"];
  const row = table("Requests paid in a week, and stale answers given", columns);
  const ideal = idealBill();
  row("The ideal", ...ideal, show(sum(ideal)), 0);
  for (const { title, limited, ...setUp } of SET_UPS) {
    const { bills, stale } = await runWeek(setUp);
    const [maxPaid, maxStale] = limited ? [sum(ideal) + CONCURRENCY, 0] : [Infinity, Infinity];
    row(title, ...bills, within(sum(bills), maxPaid), within(stale, maxStale));
  }
}
