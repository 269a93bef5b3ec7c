import { spawn } from "node:child_process";
import { once } from "node:events";
import { EventSource } from "eventsource";
import { expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../support/browser.js";
import { openaiChat, serve } from "../support/providers/index.js";

/** Starts the example, and gives its origin. */
async function startExample(settings = {}) {
  const env = { ...process.env, PORT: "0", OPENAI_API_KEY: "", ...settings };
  const server = spawn(process.execPath, ["examples/stream/start.js"], { env });
  onTestFinished(() => void server.kill());
  return /http:\S+/.exec(String(await once(server.stdout, "data")))[0];
}

test("the streaming example sends each paragraph's summary to a standard client", async () => {
  const origin = await startExample();
  expect(await (await fetch(origin)).text()).toContain("<title>Streaming summaries</title>");

  const body = "Tides follow the moon.\n\nBread needs <b>time</b>.";
  const post = (headers) => fetch(`${origin}/summaries`, { method: "POST", body, headers });
  expect((await post({})).status).toBe(403);

  const source = new EventSource(`${origin}/summaries`, { fetch: () => post({ origin }) });
  onTestFinished(() => source.close());
  const events = [];
  source.addEventListener("message", ({ data }) => events.push(JSON.parse(data)));
  // An EventSource reports the end of its stream as an error.
  await once(source, "error");
  expect(events.flatMap(({ text }) => text ?? []).sort()).toEqual(body.split("\n\n").sort());
  expect(events.at(-1)).toMatchObject({ type: "run.settled", status: "done" });
});

test("its page works as localhost, and says which paragraph failed or was stopped", async () => {
  const { url } = await serve(openaiChat, ({ body }) =>
    JSON.stringify(body).includes("poison") ? { status: 400, message: "<b>No</b>" } : "A summary.",
  );
  const [origin, browser] = await Promise.all([
    startExample({ OPENAI_API_KEY: "test", OPENAI_BASE_URL: url }),
    launchChromium(),
  ]);
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(origin.replace("127.0.0.1", "localhost"));
  async function summarize(text, ending) {
    await page.getByRole("textbox").fill(text);
    await page.getByRole("button").click();
    await page.getByRole("status").getByText(ending).waitFor();
    return page.getByRole("listitem").allTextContents();
  }
  expect(await summarize("Tides.\n\npoison\n\nBread.", "Done, but 1 of 3 failed.")).toEqual([
    "A summary.",
    "Failed: <b>No</b>",
    "A summary.",
  ]);
  expect(await summarize("word ".repeat(70_000), "budget")).toEqual([
    "Stopped before it was finished.",
  ]);
});
