// A ticket is a stored run. The server keeps nothing else, so it can be killed at any time.
import { RunNotFoundError, type RunSummary, type Wait } from "june";
import { sqliteStore } from "june/store/sqlite";
import { createClient, createWorker, type Worker } from "june/worker";
import { Refund } from "./agent.js";
import { Report } from "./report.js";

export interface Ticket extends Pick<RunSummary, "status" | "waiting" | "error"> {
  readonly name: string;
  readonly customer: string | undefined;
  readonly reply?: string;
}

const DAY_MS = 24 * 60 * 60 * 1000;
const PAGE = 50;

const store = sqliteStore(".june/refunds.db");
const client = createClient({ store });

export function startWorker(): Promise<Worker> {
  return createWorker({
    store,
    workflows: [Refund, Report],
    schedules: [{ id: "report", workflow: Report, cron: "0 9 * * *", timezone: "Europe/Lisbon" }],
    retainMs: 90 * DAY_MS,
  });
}

/** Resolves once the ticket is on disk. A customer's tickets are handled one at a time, in order. */
export async function openTicket(name: string, customer: string, message: string): Promise<void> {
  const tags = { kind: "ticket", customer };
  await client.start(Refund, { message }, { runId: name, key: customer, tags });
}

export async function findTicket(name: string): Promise<Ticket> {
  const [run] = await store.list({ runId: name, tags: { kind: "ticket" } });
  if (run === undefined) throw new RunNotFoundError("There is no such ticket.");
  if (run.status !== "done") return toTicket(run);
  return { ...toTicket(run), reply: await client.run<string>(name).result() };
}

export async function listTickets(customer?: string, after?: string): Promise<Ticket[]> {
  const tags = { kind: "ticket", ...(customer !== undefined && { customer }) };
  return (await store.list({ tags, after, newestFirst: true, limit: PAGE })).map(toTicket);
}

/** Records a decision, which June validates. The worker then goes on with the ticket. */
export async function decide(
  name: string,
  { id, token }: Pick<Wait, "id" | "token">,
  decision: unknown,
): Promise<void> {
  const { waiting } = await findTicket(name);
  if (!waiting.some((wait) => wait.id === id)) {
    throw new RunNotFoundError("That ticket has no such pending approval.");
  }
  // With the token, the decision counts only for the request that the person saw.
  await client.run(name).answer(id, decision, { token });
}

function toTicket({ runId, tags, status, waiting, error }: RunSummary): Ticket {
  return { name: runId, customer: tags?.customer, status, waiting, error };
}
