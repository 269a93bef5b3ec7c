import { approval, sseResponse, workflow } from "june/core";
import { setImmediate as nextMacrotask } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";

afterEach(() => void vi.useRealTimers());

const parse = (text) =>
  text
    .split(/\r\n|\r|\n/)
    .flatMap((line) => (line.startsWith("data: ") ? [JSON.parse(line.slice(6))] : []));
const types = (events) => events.map(({ type }) => type);
const decode = ({ value }) => new TextDecoder().decode(value);

/** A run of one step, which streams what the test tells it to. */
async function talkingRun() {
  const step = {};
  const talk = (_, attempt) =>
    new Promise((finish) => Object.assign(step, { say: (text) => attempt.delta(text), finish }));
  const handle = workflow((ctx) => ctx.step("talk", talk));
  while (!step.say) await nextMacrotask();
  return { handle, ...step };
}

test("a reader gets each event as one message, whatever text and values it holds", async () => {
  const request = {
    draft: 'One\n\ndata: {"type":"run.settled"}\r\n',
    total: 5n,
    tags: new Set(["x"]),
  };
  const seen = [];
  const handle = workflow((ctx) => ctx.step("ok", approval(request)), {
    onEvent: (event) => seen.push(event),
  });
  const response = sseResponse(handle);
  expect(response.headers.get("content-type")).toBe("text/event-stream; charset=utf-8");
  const events = parse(await response.text());
  expect(types(events)).toEqual(types(seen));
  expect(events.at(-2).wait.request).toEqual({ draft: request.draft, total: "5", tags: ["x"] });
});

test("a failed run ends its stream with run.settled, past any filter and for a late reader too", async () => {
  const handle = workflow((ctx) => ctx.step("a", () => Promise.reject(new Error("No luck"))));
  const settled = [{ type: "run.settled", status: "failed", error: { message: "No luck" } }];
  expect(parse(await sseResponse(handle, { filter: () => false }).text())).toMatchObject(settled);
  expect(parse(await sseResponse(handle).text())).toMatchObject(settled);
});

test("a reader that never reads stalls nothing, and has no more than the buffer kept for it", async () => {
  const { handle, say, finish } = await talkingRun();
  const response = sseResponse(handle, { maxBufferBytes: 1000 });
  for (let n = 0; n < 2000; n++) say("é".repeat(50));
  finish();
  await handle;
  const text = await response.text();
  const events = parse(text);
  expect(Buffer.byteLength(text)).toBeLessThan(1400);
  expect(events.slice(-2)).toMatchObject([
    { type: "stream.skipped", count: 2001 - (events.length - 2) },
    { type: "run.settled", status: "done" },
  ]);
});

test("a slow reader is told what it missed, and gets events again once it has caught up", async () => {
  const { handle, say, finish } = await talkingRun();
  const reader = sseResponse(handle, { maxBufferBytes: 10 }).body.getReader();
  for (const word of ["one", "two", "three"]) say(word);
  await nextMacrotask();
  expect(parse(decode(await reader.read()))).toMatchObject([{ text: "one" }, { count: 2 }]);
  say("four");
  expect(parse(decode(await reader.read()))).toMatchObject([{ text: "four" }]);
  finish();
  await handle;
});

test("a quiet stream has a heartbeat, and a reader that leaves takes it and its subscription along", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const { handle, say, finish } = await talkingRun();
  const filter = vi.fn(() => true);
  const reader = sseResponse(handle, { filter }).body.getReader();
  await reader.read();
  vi.advanceTimersByTime(15_000);
  expect(decode(await reader.read())).toBe(":\n\n");

  void reader.read();
  await reader.cancel();
  await nextMacrotask();
  expect(vi.getTimerCount()).toBe(0);
  say("Anyone there?");
  finish("said");
  expect((await handle).value).toBe("said");
  expect(filter).not.toHaveBeenCalled();
});

test("a filter that throws breaks its stream, and not the run", async () => {
  const handle = workflow((ctx) => ctx.step("a", () => 1));
  const filter = () => {
    throw new Error("Bad filter");
  };
  await expect(sseResponse(handle, { filter }).text()).rejects.toThrow("Bad filter");
  expect((await handle).value).toBe(1);
});

test.each([
  [undefined, false],
  [true, true],
])("with parts: %s, a tool's output is sent: %s", async (parts, isSent) => {
  async function* events() {
    yield { at: 0, type: "step.part", id: "a", part: { type: "tool-result", output: "secret" } };
    yield { at: 0, type: "run.settled", status: "done" };
  }
  const text = await sseResponse({ events }, { parts }).text();
  expect([text.includes("secret"), text.includes("run.settled")]).toEqual([isSent, true]);
});
