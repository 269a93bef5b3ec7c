import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { AnswerRejectedError, errorInfo, RunNotFoundError, UsageError } from "june";
import { z } from "zod";
import { decide, findTicket, listTickets, openTicket, startWorker } from "./tickets.js";

const ticketBody = z.object({ customer: z.string().min(1).max(256), message: z.string().min(1) });
const decisionBody = z.looseObject({ wait: z.string(), token: z.string() });

async function route(request: IncomingMessage): Promise<[status: number, body: unknown]> {
  const { method, url = "", headers } = request;
  // Browsers can reach loopback too, and no web page may read tickets or approve a refund.
  if (headers.origin !== undefined || headers.host !== host()) return [403, { error: "Forbidden" }];
  const { pathname, searchParams } = new URL(url, "http://localhost");
  if (method === "GET" && pathname === "/tickets") {
    const { customer, after } = Object.fromEntries(searchParams);
    return [200, await listTickets(customer, after)];
  }

  const [, ticket, action] = /^\/tickets\/([\w-]+)(\/decision)?$/.exec(pathname) ?? [];
  if (ticket && method === "GET" && !action) return [200, await findTicket(ticket)];
  if (ticket && method === "PUT" && !action) {
    const { customer, message } = ticketBody.parse(await json(request));
    await openTicket(ticket, customer, message);
    return [202, { name: ticket }];
  }
  if (ticket && method === "POST" && action) {
    const { wait, token, ...decision } = decisionBody.parse(await json(request));
    await decide(ticket, { id: wait, token }, decision);
    return [202, { name: ticket }];
  }
  return [404, { error: "Not found" }];
}

function statusOf(error: unknown): number {
  if (error instanceof SyntaxError || error instanceof z.ZodError) return 400;
  if (error instanceof AnswerRejectedError) return error.reason === "invalid" ? 400 : 409;
  if (error instanceof RunNotFoundError) return 404;
  // The name is taken, by a ticket that says something else.
  return error instanceof UsageError ? 409 : 500;
}

function host(): string {
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const server = createServer((request, reply) => {
  void route(request)
    .catch((error: unknown) => [statusOf(error), { error: errorInfo(error).message }] as const)
    .then(([status, body]) => {
      reply.writeHead(status, { "content-type": "application/json" });
      reply.end(`${JSON.stringify(body, null, 2)}\n`);
    });
});

const worker = await startWorker();
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.on(signal, () => void worker.stop().finally(() => server.close()));
}
server.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () => {
  console.log(`Listening on http://${host()}`);
});
