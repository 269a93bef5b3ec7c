import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { sqliteStore } from "june/store/sqlite";
import { expect, onTestFinished, test, vi } from "vitest";

const message = "Order 1042 leaks. I want my $39.90 back.";

/** The example, with its data in a new folder. */
function shop() {
  const cwd = mkdtempSync(join(tmpdir(), "june-refund-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const ledger = join(cwd, ".june/refunds.jsonl");

  async function start() {
    const env = { ...process.env, PORT: "0", OPENAI_API_KEY: "" };
    const server = spawn(process.execPath, [resolve("examples/refund/start.js")], { cwd, env });
    const closed = once(server, "close");
    const kill = async () => {
      server.kill("SIGKILL");
      await closed;
    };
    onTestFinished(kill);
    const [origin] = /http:\S+/.exec(String(await once(server.stdout, "data")));

    async function send(method, path, body, headers?) {
      const response = await fetch(origin + path, { method, headers, body: JSON.stringify(body) });
      return { code: response.status, ...(await response.json()) };
    }

    const find = (name) => send("GET", `/tickets/${name}`);
    const until = (name, expected) =>
      vi.waitFor(async () => {
        const ticket = await find(name);
        expect(ticket).toMatchObject(expected);
        return ticket;
      }, 30_000);

    return {
      kill,
      find,
      until,
      asking: async (name) => (await until(name, { status: "waiting", waiting: [{}] })).waiting[0],
      list: async (query = "") => (await fetch(`${origin}/tickets${query}`)).json(),
      open: (name, fields?) =>
        send("PUT", `/tickets/${name}`, { customer: "acme", message, ...fields }),
      decide: (name, body, headers?) => send("POST", `/tickets/${name}/decision`, body, headers),
    };
  }

  function refunds() {
    const lines = existsSync(ledger) ? readFileSync(ledger, "utf8").trim().split("\n") : [];
    return lines.map((line) => JSON.parse(line).refund);
  }

  return { start, refunds, database: join(cwd, ".june/refunds.db") };
}

test("a refund is paid once, though the server is killed after each request", async () => {
  const { start, refunds } = shop();
  const first = await start();
  expect(await first.open("kettle")).toMatchObject({ code: 202 });
  await first.kill();

  const second = await start();
  const { id: wait, token, toolName, input } = await second.asking("kettle");
  expect([toolName, input, refunds()]).toEqual(["refund", { order: "1042", cents: 3990 }, []]);
  const approve = () => second.decide("kettle", { wait, token, approved: true });
  const codes = (await Promise.all([approve(), approve()])).map(({ code }) => code).sort();
  expect(codes).toEqual([202, expect.toBeOneOf([404, 409])]);
  await second.until("kettle", { status: "done" });
  await second.kill();

  const third = await start();
  expect(await third.open("kettle")).toMatchObject({ code: 202 });
  expect(await third.open("kettle", { message: "Order 7: $5." })).toMatchObject({ code: 409 });
  expect(await third.find("kettle")).toMatchObject({
    reply: "We have refunded $39.90 for order 1042.",
  });
  expect(refunds()).toEqual([input]);
});

test("a decision that was saved while no server ran is acted on, and the next ticket follows", async () => {
  const { start, refunds, database } = shop();
  const first = await start();
  await first.open("kettle");
  await first.open("toaster");
  await first.open("lamp", { customer: "zenith" });
  const { id } = await first.asking("kettle");
  await first.asking("lamp");
  expect(await first.list("?customer=acme")).toMatchObject([
    { name: "toaster", waiting: [] },
    { name: "kettle", waiting: [{ id }] },
  ]);
  await first.kill();

  const store = sqliteStore(database);
  const input = { order: "1042", cents: 2000 };
  await store.answer("kettle", id, { approved: true, input });
  await store.close();

  await (await start()).asking("toaster");
  expect(refunds()).toEqual([input]);
});

test("neither a bad request nor a denial pays anything", async () => {
  const { start, refunds } = shop();
  const { open, asking, until, decide } = await start();
  await open("kettle");
  const { id: wait, token } = await asking("kettle");
  const refused = [
    await open("empty", { message: "" }),
    await decide("kettle", { wait, token, approved: "yes" }),
    await decide("kettle", { wait, token, approved: true, input: { order: "1042", cents: -1 } }),
    await decide("kettle", { wait: "another", token, approved: true }),
    await decide("toaster", { wait, token, approved: true }),
    await decide("kettle", { wait, token, approved: true }, { origin: "https://example.com" }),
    await decide("kettle", { wait, approved: true }),
    await decide("kettle", { wait, token: "another", approved: true }),
  ];
  expect(refused.map(({ code }) => code)).toEqual([400, 400, 400, 404, 404, 403, 400, 409]);
  await decide("kettle", { wait, token, approved: false });
  await until("kettle", { status: "done", reply: "Sorry, we cannot refund this order." });
  expect(refunds()).toEqual([]);
});
