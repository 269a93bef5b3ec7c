import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { summarize } from "./summaries.js";

async function route(request: IncomingMessage, signal: AbortSignal): Promise<Response> {
  if (request.method === "GET" && request.url === "/") {
    const page = await readFile(new URL("page.html", import.meta.url));
    return new Response(page, { headers: { "content-type": "text/html; charset=utf-8" } });
  }
  if (request.method === "POST" && request.url === "/summaries") {
    // A run costs money, so no other site's page may start one.
    if (!isOwn(request.headers.origin)) return new Response("Forbidden", { status: 403 });
    return summarize(await text(request), signal);
  }
  return new Response("Not found", { status: 404 });
}

/** What a web framework does: sends a Response, at the pace of its reader. */
async function serve(request: IncomingMessage, reply: ServerResponse): Promise<void> {
  const left = new AbortController();
  reply.on("close", () => left.abort());
  try {
    const { status, headers, body } = await route(request, left.signal);
    await pipeline(body ?? [], reply.writeHead(status, Object.fromEntries(headers)));
  } catch (error) {
    if (!left.signal.aborted) console.error(error);
    reply.destroy();
  }
}

function originAt(host: string): string {
  return new URL(`http://${host}:${(server.address() as AddressInfo).port}`).origin;
}

function isOwn(origin: string | undefined): boolean {
  return ["127.0.0.1", "localhost"].some((host) => origin === originAt(host));
}

const server = createServer((request, reply) => void serve(request, reply));
server.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () =>
  console.log(`Open ${originAt("127.0.0.1")}`),
);
