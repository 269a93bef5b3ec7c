import { request } from "node:http";
import { text } from "node:stream/consumers";
import { generate } from "june/ai";
import { approval, memoryStore, workflow } from "june/core";
import { scriptedModel } from "june/testing";
import { expect, onTestFinished, test } from "vitest";
import { serveInspector } from "../../src/hosts/inspector/server.js";

async function inspected() {
  const store = memoryStore();
  const review = (draft) =>
    workflow(
      async (ctx) => {
        await ctx.step(
          "__proto__",
          () =>
            new Map([
              ["size", 10n],
              ["vector", Float32Array.of(0.5)],
            ]),
        );
        await ctx.step("write", generate({ model: scriptedModel("Hello"), prompt: "Greet" }));
        return ctx.step("send", approval({ draft }));
      },
      { store, runId: "r" },
    );
  await review("first");
  const inspector = await serveInspector(store);
  onTestFinished(() => inspector.close());

  // Not fetch, which lets nobody set Host.
  const send = (path, { method = "POST", headers = {}, body = "{}" } = {}) =>
    new Promise((resolve, reject) => {
      const options = { method, headers: { "content-type": "application/json", ...headers } };
      request(new URL(path, inspector.url), options, (response) => {
        const { statusCode: status, headers } = response;
        resolve(text(response).then((text) => ({ status, headers, text })));
      })
        .on("error", reject)
        .end(method === "POST" ? body : undefined);
    });
  const call = (method, query, headers = {}) =>
    send(`api/${method}`, { headers, body: JSON.stringify({ runId: "r", ...query }) });
  const json = async (method, query) => JSON.parse((await call(method, query)).text);
  const [{ token: seen }] = (await json("waits", {})).waits;
  const approve = (headers) =>
    call("answer", { id: "send", token: seen, value: { approved: true } }, headers);
  const pending = async () => (await store.list())[0].waiting.length;
  return { url: new URL(inspector.url), review, send, call, json, seen, approve, pending };
}

test("it is on loopback, under a token that is new each time", async () => {
  const [{ url }, other] = [await inspected(), await inspected()];
  expect(url.href).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\da-f]{32}\/$/);
  expect(other.url.pathname).not.toBe(url.pathname);
});

test("a request without the token gets nothing, not even the page", async () => {
  const { url, send } = await inspected();
  const token = url.pathname.slice(1, -1);
  for (const prefix of ["", `/${"0".repeat(32)}`, `/${token.slice(1)}`, `/${token}0`]) {
    const replies = [await send(`${prefix}/`, { method: "GET" }), await send(`${prefix}/api/runs`)];
    expect(replies.map(({ status }) => status)).toEqual([401, 401]);
    expect(JSON.stringify(replies)).not.toContain(token);
  }
});

test("a request for another host or from another origin is refused, token or not", async () => {
  const { url, approve, pending } = await inspected();
  for (const headers of [
    { host: `example.test:${url.port}` },
    { host: "127.0.0.1.example.test" },
    { origin: "http://example.test" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
  ]) {
    expect((await approve(headers)).status, JSON.stringify(headers)).toBe(403);
  }
  expect((await approve({ "content-type": "text/plain" })).status).toBe(415);
  expect(await pending()).toBe(1);
  expect((await approve({ origin: url.origin })).status).toBe(200);
  expect(await pending()).toBe(0);
});

test("it serves the built page under a strict policy, and no other file", async () => {
  const { url, send } = await inspected();
  const get = (path) => send(path, { method: "GET" });
  for (const path of ["./", "main.js", "style.css", "icon.svg"]) {
    const { status, headers } = await get(path);
    expect(status).toBe(200);
    expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';/);
  }
  expect((await get(url.pathname.slice(0, -1))).headers.location).toBe(url.pathname);
  for (const path of ["..%2Fserver.js", "index.html", "api/runs"]) {
    expect((await get(path)).status).toBe(404);
  }
});

test("it gives a step's result and prompt, and only the history that is new", async () => {
  const { json } = await inspected();
  expect((await json("runs", {})).runs).toMatchObject([{ runId: "r", questions: 1 }]);
  expect((await json("step", { id: "__proto__" })).saved.result).toEqual([
    ["size", "10"],
    ["vector", [0.5]],
  ]);
  expect((await json("stored", {})).steps.map(({ id }) => id)).toEqual([
    "__proto__",
    "write",
    "send",
  ]);

  const { rows } = await json("run", { after: "" });
  const prompts = rows.findLast(({ id }) => id.startsWith("asked:"));
  const chunk = Number(prompts.id.slice("asked:".length));
  expect((await json("attempt", { id: "write", start: 1, chunk, number: 1 })).asked.prompt).toBe(
    "Greet",
  );
  expect((await json("run", { after: rows.at(-2).id })).rows).toEqual([rows.at(-1)]);
});

test("an approval of a request that has changed since it was read is refused", async () => {
  const { review, approve, pending } = await inspected();
  await review("second");
  expect(await approve()).toMatchObject({
    status: 409,
    text: expect.stringContaining("no longer asked"),
  });
  expect(await pending()).toBe(1);
});

test("a bad request is told what is wrong", async () => {
  const { send, call, seen, approve } = await inspected();
  const refusal = async (reply) => `${(await reply).status} ${(await reply).text}`;
  expect(await refusal(send("api/runs", { body: "{" }))).toBe("400 Send a JSON object.");
  expect(await refusal(send("api/constructor"))).toMatch(/^404/);
  expect(await refusal(call("step", { id: 5 }))).toMatch(/^400 id must be a string/);
  expect(await refusal(call("run", { runId: "x" }))).toBe('404 The store has no run "x".');
  expect(await refusal(call("answer", { id: "send", token: seen, value: "yes" }))).toMatch(
    /^409 .*approved/,
  );
  expect(await refusal(call("answer", { id: "send", value: { approved: true } }))).toMatch(
    /^400 token must be a string/,
  );
  await approve();
  expect(await refusal(approve())).toMatch(/^409 .*already has an answer/);
});
