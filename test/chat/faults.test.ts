import { stepContext } from "june/ai";
import { createStore } from "june/core";
import { scriptedModel } from "june/testing";
import { expect, test } from "vitest";
import { memoryBackend } from "../../src/core/store/memory.js";
import { keepQuiet } from "../support/quiet.js";
import { heldAt } from "./held-model.js";
import {
  calling,
  counted,
  decide,
  gate,
  lines,
  said,
  serve,
  until,
  untilShown,
} from "./support.js";

keepQuiet();

/** A store on `backend` that can die as a process does: its locks go, and it writes no more. */
function mortalStore(backend, writesLeft = Infinity) {
  const locks = [];
  function die() {
    writesLeft = 0;
    for (const { unlock, onLost } of locks.splice(0)) {
      void unlock().then(() => onLost(new Error("Dead")));
    }
  }
  const writing =
    (method) =>
    async (...args) => {
      if (writesLeft-- > 0) return backend[method](...args);
      die();
      throw new Error("Dead");
    };
  async function lock(epoch, onLost) {
    const unlock = await backend.lock(epoch, onLost);
    locks.push({ unlock, onLost });
    return unlock;
  }
  const store = createStore({
    ...backend,
    lock,
    write: writing("write"),
    transact: writing("transact"),
  });
  return { store, die };
}

test("whichever write a process dies at, the next stream finishes the turn and repeats no saved step", async () => {
  const script = ({ turn }) => (turn === 0 ? { text: "Paying.", ...calling("pay") } : "Paid.");
  const whole = ["Paying.", "tool-pay: output-available", "charge: done", "mail: done", "Paid."];
  let deaths = 0;
  for (let writes = 0; ; writes++) {
    const backend = memoryBackend();
    const log = [];
    const runOptions = {
      onEvent: ({ type, id }) => type === "step.finished" && log.push(`saved ${id}`),
    };
    const pay = counted({}, async (_, options) => {
      const ctx = stepContext(options);
      for (const name of ["charge", "mail"]) {
        await ctx.step(name, (_, { id }) => log.push(`ran ${id}`));
      }
    });
    const first = serve(script, {
      tools: { pay },
      runOptions,
      store: mortalStore(backend, writes).store,
    });
    const response = await first.post({ message: said("Pay.") });
    await response.text();
    if (first.errors.length === 0) break;
    deaths++;

    const second = serve(script, { tools: { pay }, runOptions, store: createStore(backend) });
    const page = await second.open();
    await page.resumeStream();
    const expected = response.ok ? ["Pay.", ...whole] : [];
    expect(page.messages.flatMap(lines)).toEqual(expected);
    expect((await second.messages()).flatMap(lines)).toEqual(expected);
    const afterSaving = log.filter((it, at) =>
      log.slice(0, at).includes(it.replace("ran", "saved")),
    );
    expect([afterSaving, second.errors]).toEqual([[], []]);
  }
  expect(deaths).toBeGreaterThan(6);
});

/** A chat whose process has died at the moment that its refund began, and a server that follows it. */
async function diedInRefund(needsApproval, execute = (run, _options) => run()) {
  const backend = memoryBackend();
  const { store, die } = mortalStore(backend);
  const refund = counted({ needsApproval }, (_, options) =>
    execute(() => (refund.runs.length === 1 ? (die(), gate().passed) : "ok"), options),
  );
  const script = ({ prompt, turn }) =>
    prompt === "Refund it." && turn === 0 ? calling("refund") : "Fine.";
  const page = await serve(script, { tools: { refund }, store }).open();
  await page.sendMessage({ text: "Refund it." });
  if (needsApproval) {
    const { id } = page.lastMessage.parts[1].approval;
    await page.addToolApprovalResponse({ id, approved: true });
  }
  await until(() => page.status).toBe("error");
  expect(refund.runs).toHaveLength(1);
  return { refund, server: serve(script, { tools: { refund }, store: createStore(backend) }) };
}

const IN_DOUBT = [{ output: expect.stringContaining("may have had an effect") }];

test.each([false, true])(
  "the next turn hears of a tool that a death cut off (needsApproval: %s)",
  async (needsApproval) => {
    const { server } = await diedInRefund(needsApproval);
    await (await server.open()).sendMessage({ text: "Well?" });
    expect(server.model.calls.at(-1).toolResults).toMatchObject(IN_DOUBT);
  },
);

test.each([
  ["a new message", (page) => page.sendMessage({ text: "Well?" })],
  ["a denial", (page) => decide(page, { approved: false, reason: "No." })],
])("an approved tool that a death cut off is still in doubt after %s", async (_, goOn) => {
  const { refund, server } = await diedInRefund(true);
  const page = await server.open();
  await page.resumeStream();
  for (const { lastMessage } of [page, await server.open()]) {
    expect(lastMessage.parts[1]).toMatchObject({
      state: "approval-requested",
      approval: { descriptor: { interrupted: true } },
    });
  }
  await goOn(page);
  expect(server.model.calls.at(-1).toolResults).toMatchObject(IN_DOUBT);
  expect(refund.runs).toHaveLength(1);
});

test("an approved tool that has begun a step goes on after a death, and is not asked about", async () => {
  const { server } = await diedInRefund(true, (run, options) =>
    stepContext(options).step("pay", run),
  );
  const page = await server.open();
  await page.resumeStream();
  expect(lines(page.lastMessage)).toEqual(["tool-refund: output-available", "pay: done", "Fine."]);
});

test("text that a death cut off is written anew, and a stream that had sent it says so", async () => {
  const backend = memoryBackend();
  const { store, die } = mortalStore(backend);
  const first = serve(heldAt("three", gate().passed, scriptedModel("one two three")), { store });
  const second = serve("Another reply.", { store: createStore(backend) });
  await first.post({ message: said("Count.") });
  const page = await second.open();
  const resumed = page.resumeStream();
  await untilShown(page, ["one two "]);
  die();
  await resumed;
  expect(page.error.message).toContain("has changed");
  await page.resumeStream();
  expect(page.messages.flatMap(lines)).toEqual(["Count.", "Another reply."]);
  expect(second.model.calls).toHaveLength(1);
});

test("a turn fails once four processes have died in it, until it is regenerated", async () => {
  const backend = memoryBackend();
  for (let life = 0; life < 4; life++) {
    const { store, die } = mortalStore(backend);
    const server = serve(() => (die(), "Lost."), { store });
    await (await server.post({ message: said("Hi.") })).text();
  }
  const server = serve("Hello.", { store: createStore(backend) });
  const page = await server.open();
  await page.resumeStream();
  expect(server.errors).toMatchObject([
    { message: expect.stringContaining("4 processes in a row") },
  ]);
  await page.regenerate();
  expect(lines(page.lastMessage)).toEqual(["Hello."]);
});

test("a stop takes the turn from a process that doesn't hear it", async () => {
  const backend = memoryBackend();
  const { open, passed } = gate();
  const pay = counted();
  const deaf = createStore({ ...backend, watch: () => () => {} });
  const first = serve(() => passed.then(() => calling("pay")), { tools: { pay }, store: deaf });
  const response = await first.post({ message: said("Pay.") });
  await until(() => first.model.calls.length).toBe(1);
  await serve([], { store: createStore(backend) }).stop();
  open();
  expect(await response.text()).toContain('"status":"stopped"');
  expect([pay.runs, first.errors]).toEqual([[], []]);
});

test("a waitUntil that throws costs no turn", async () => {
  const error = new Error("Outside a request");
  const server = serve("Hello.", {
    waitUntil() {
      throw error;
    },
  });
  const page = await server.open();
  await page.sendMessage({ text: "Hi." });
  expect([lines(page.lastMessage), server.errors]).toEqual([["Hello."], [error]]);
});
