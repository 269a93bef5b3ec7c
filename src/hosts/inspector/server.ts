import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { OWN_FOLDER } from "../../adapters/own-files.js";
import {
  AnswerRejectedError,
  errorInfo,
  RunNotFoundError,
  UsageError,
} from "../../core/data/errors.js";
import { toJsonText } from "../../core/data/json-text.js";
import { randomToken } from "../../core/data/key.js";
import { MAX_RESULT_BYTES } from "../../core/data/limits.js";
import { isPlainObject } from "../../core/data/value.js";
import type { Store } from "../../core/ports/store.js";
import { type ApiOptions, createApi } from "./api.js";
import { admit, Refusal, SAFETY_HEADERS } from "./guard.js";
import type { Api } from "./protocol.js";

/** `npm run build` puts the page there. */
const PAGE = new URL("../dist/hosts/inspector/page/", OWN_FOLDER);

const FILES = new Map([
  ["/", { name: "index.html", type: "text/html; charset=utf-8" }],
  ["/main.js", { name: "main.js", type: "text/javascript; charset=utf-8" }],
  ["/style.css", { name: "style.css", type: "text/css; charset=utf-8" }],
  ["/icon.svg", { name: "icon.svg", type: "image/svg+xml" }],
]);

export interface Inspector {
  /** The page's address, which holds the token. */
  readonly url: string;
  close(): Promise<void>;
}

interface Reply {
  readonly status: number;
  readonly headers: OutgoingHttpHeaders;
  readonly body?: string | Buffer;
}

/** Serves the inspector for `store` on loopback. By default it takes a free port. */
export async function serveInspector(
  store: Store,
  { port = 0, ...options }: ApiOptions & { readonly port?: number } = {},
): Promise<Inspector> {
  const token = randomToken();
  const api = createApi(store, options);
  const server = createServer((request, response) => {
    void reply(request, token, api)
      .catch(failure)
      .then(({ status, headers, body }) =>
        response.writeHead(status, { ...SAFETY_HEADERS, ...headers }).end(body),
      );
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}/`,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

async function reply(request: IncomingMessage, token: string, api: Api): Promise<Reply> {
  const path = admit(request, token);
  if (path === "") return { status: 307, headers: { location: `/${token}/` } };
  const file = FILES.get(path);
  if (file && request.method === "GET") {
    return ok(file.type, await readFile(new URL(file.name, PAGE)));
  }
  const method = /^\/api\/(\w+)$/.exec(path)?.[1] ?? "";
  if (request.method !== "POST" || !Object.hasOwn(api, method)) {
    throw new Refusal(404, "There is nothing at this address.");
  }
  const result = await api[method as keyof Api]((await queryOf(request)) as never);
  return ok("application/json", toJsonText(result));
}

async function queryOf(request: IncomingMessage): Promise<unknown> {
  const { "content-type": type, "content-length": length } = request.headers;
  // No form can send this type, and another origin's script needs a consent that it never gets.
  if (type !== "application/json") throw new Refusal(415, "Send application/json.");
  if (!(Number(length) <= MAX_RESULT_BYTES)) {
    throw new Refusal(413, "Send a Content-Length of at most 64 MB.");
  }
  const query = await json(request).catch(() => undefined);
  if (!isPlainObject(query)) throw new Refusal(400, "Send a JSON object.");
  return query;
}

function ok(type: string, body: Reply["body"]): Reply {
  return { status: 200, headers: { "content-type": type }, body };
}

function failure(error: unknown): Reply {
  return { ...ok("text/plain; charset=utf-8", errorInfo(error).message), status: statusOf(error) };
}

function statusOf(error: unknown): number {
  if (error instanceof Refusal) return error.status;
  if (error instanceof RunNotFoundError) return 404;
  if (error instanceof AnswerRejectedError) return 409;
  return error instanceof UsageError ? 400 : 500;
}
