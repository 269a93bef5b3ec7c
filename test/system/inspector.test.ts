import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { tool } from "ai";
import { generate } from "june/ai";
import { approval, receive, workflow } from "june/core";
import { scriptedModel } from "june/testing";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { launchChromium } from "../support/browser.js";
import { project } from "../support/cli.js";
import { program } from "../support/program.js";
import { batchServer } from "../support/providers/batch/index.js";
import { storeAt } from "../support/stores.js";

let browser;
beforeAll(async () => void (browser = await launchChromium()));
afterAll(() => browser?.close());

/** `june ui` as a process of its own, over a store that the test can drive too. */
async function inspector(files = {}) {
  const { folder, startJune, june } = project(files);
  const ui = startJune("ui");
  await ui.prints("http://");
  const url = ui.output.stdout.trim();
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => request.url().startsWith(url) || problems.push(request.url()));
  const location = join(folder, ".june/runs.db");
  return {
    location,
    ui,
    url,
    page,
    june,
    problems,
    options: { store: storeAt(location), runId: "r" },
    click: (name) => page.getByRole("button", { name, exact: true }).click(),
    sees: (text) => page.getByText(text).first().waitFor(),
    line: (hasText) => page.getByRole("treeitem").filter({ hasText }),
  };
}

test("an approval clicked on the page lets a run in another process go on", async () => {
  const { url, page, options, click, sees, line, problems } = await inspector();
  await page.goto(url);
  await sees("There are no runs yet");

  const handle = workflow(
    async (ctx) => {
      const decision = await ctx.step("review", approval({ draft: "High tide at six" }));
      return ctx.step("publish", () => decision);
    },
    { ...options, keepOpen: true },
  );
  await sees("High tide at six");
  await sees("goes on by itself");
  await page.getByLabel("Reason").fill("Checked");
  await click("Approve");
  expect((await handle).value).toEqual({ approved: true, reason: "Checked" });
  await line("publish").getByRole("img", { name: "done" }).waitFor();
  await page.getByRole("region", { name: "Value" }).getByText("Checked").waitFor();
  expect(problems).toEqual([]);
});

test("a denial of a parked run says which command goes on with it", async () => {
  const { ui, url, page, june, click, sees } = await inspector({
    "gate.ts": `import { approval } from "june/core";
      export default async (ctx) => (await ctx.step("review", approval("Ship it?"))).approved;`,
  });
  expect((await june("run", "gate.ts", "--run-id", "gate")).code).toBe(3);
  await page.goto(url);
  await click("Deny");
  await sees("june resume gate");
  expect(await june("resume", "gate")).toMatchObject({ code: 0, stdout: "false\n" });

  const clash = await june("ui", "--port", new URL(url).port);
  expect(clash).toMatchObject({ code: 2, stderr: expect.stringContaining("another --port") });
  ui.child.kill("SIGINT");
  expect((await ui.exited).code).toBe(0);
  await sees("The inspector does not answer");
});

test("a tool's input is edited and a message is sent, each checked first", async () => {
  const { url, page, options, click, sees, line } = await inspector();
  const refund = tool({
    inputSchema: z.object({ amount: z.number() }),
    needsApproval: true,
    execute: ({ amount }) => `refunded ${amount}`,
  });
  const model = scriptedModel([
    { toolCalls: [{ toolName: "refund", input: { amount: 900 } }] },
    "Done",
  ]);
  const handle = workflow(
    async (ctx) => {
      await ctx.step("agent", generate({ model, prompt: "Settle the claim", tools: { refund } }));
      return ctx.step("rating", receive());
    },
    { ...options, keepOpen: true },
  );
  await page.goto(url);
  await click("Edit");
  await page.getByLabel("Input of refund").fill('{ "amount": "ninety" }');
  await click("Approve");
  await sees("was rejected: at #/amount");
  await page.getByLabel("Input of refund").fill('{ "amount": 90 }');
  await click("Approve");

  await page.getByLabel("Message as JSON").fill("good");
  await click("Send");
  await sees("That is not JSON");
  await page.getByLabel("Message as JSON").fill('"good"');
  await click("Send");
  expect((await handle).value).toBe("good");

  await line("agent").click();
  await sees("Settle the claim");
  await page
    .getByRole("region", { name: "Tool calls" })
    .getByText("refunded 90", { exact: true })
    .waitFor();
});

test("markup stays text, in a result and wherever else a run puts it", async () => {
  const { url, page, options, sees, line, problems } = await inspector();
  const markup = `<img class="injected" src="x" onerror="document.title='ran'"><script>1</script>`;
  await workflow(
    async (ctx) => {
      await ctx.step(
        `model ${markup}`,
        generate({ model: scriptedModel(`said ${markup}`), prompt: `asked ${markup}` }),
      );
      await ctx.step("broken", () => Promise.reject(new Error(`threw ${markup}`))).catch(() => {});
      await ctx.step("review", approval(`wants ${markup}`));
    },
    { ...options, runId: `run ${markup}`, input: `given ${markup}` },
  );
  async function showsAsText(...words) {
    for (const word of words) await sees(`${word} ${markup}`);
    expect(await page.locator(".injected, body script").count()).toBe(0);
  }
  await page.goto(url);
  await showsAsText("run", "given", "wants", "model");
  await line("model <img").click();
  await showsAsText("asked", "said");
  await line("broken").click();
  await showsAsText("threw");
  expect(problems).toEqual([]);
});

test("a request without the token, or from another origin, is refused", async () => {
  const { url, page, options } = await inspector();
  await workflow((ctx) => ctx.step("review", approval()), options);
  expect((await page.goto(new URL(url).origin)).status()).toBe(401);

  const elsewhere = createServer((_, response) => response.end("Another site"));
  await once(elsewhere.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => elsewhere.close().closeAllConnections());
  await page.goto(`http://127.0.0.1:${elsewhere.address().port}/`);
  const read = (url) =>
    fetch(`${url}api/runs`, { method: "POST", body: "{}" }).then(
      () => "read",
      () => "blocked",
    );
  expect(await page.evaluate(read, url)).toBe("blocked");

  await page.setContent(`<form method="post" action="${url}api/answer"><button>Go</button></form>`);
  const [response] = await Promise.all([
    page.waitForResponse(`${url}api/answer`),
    page.click("button"),
  ]);
  expect(response.status()).toBe(403);
});

test("10,000 steps are walked by keyboard, with only those in view on the page", async () => {
  const { url, page, options, sees, line } = await inspector();
  const pages = (ctx) =>
    Promise.all(Array.from({ length: 10_000 }, (_, at) => ctx.step(`${at}`, () => `text ${at}`)));
  await workflow((ctx) => ctx.scope("page", pages), { ...options, concurrency: 1000 });
  await page.goto(url);
  await sees("10,000 done");
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };

  await press(...Array(8).fill("Tab"), "End", "ArrowUp");
  await sees("text 9998");
  expect(await page.getByRole("treeitem").count()).toBeLessThan(60);
  await page.reload();
  await line("page/9998").waitFor();

  await press("/", "4", "2", "4", "2", "Escape", "End");
  await sees("text 4242");
  await press("/", "ControlOrMeta+a", "Backspace", "Escape", "Home", "ArrowLeft");
  await expect.poll(() => page.getByRole("treeitem").count()).toBe(1);
});

test("the page follows the system's light or dark scheme, and shows a run without history", async () => {
  const { url, page, options, sees, line } = await inspector();
  await workflow((ctx) => ctx.step("only", () => "kept"), { ...options, history: false });
  await page.goto(url);
  await line("only").click();
  await sees("kept");
  const background = async (colorScheme) => {
    await page.emulateMedia({ colorScheme });
    return page.evaluate("getComputedStyle(document.documentElement).backgroundColor");
  };
  expect(await background("dark")).not.toBe(await background("light"));
});

const startBatchJob = program(new URL("programs/batch-job.ts", import.meta.url), {
  alias: { ai: "ai-7" },
});

test("the page and the command show a pending batch, once, with its progress", async () => {
  const { url, page, june, location, sees, line, problems } = await inspector();
  const api = await batchServer("openai");
  const job = { location, runId: "r", kind: "openai", url: api.url, count: 3 };
  await startBatchJob(job).ended;
  api.batches[0].advance(2);
  await startBatchJob(job).ended;
  await page.goto(url);
  await sees("2 of 3 requests done");
  await line("s0").getByRole("img", { name: "waiting" }).waitFor();
  expect(await page.getByRole("group", { name: /Batch/ }).count()).toBe(1);
  expect((await june("show", "r")).stdout).toContain(
    `Batch ${api.batches[0].id} at openai: 2 of 3 requests done`,
  );
  expect(problems).toEqual([]);
});
