// The page over each durable store, with a worker. All but the browser are in this process.
import { tool } from "ai";
import { generate } from "june/ai";
import { approval, child, defineWorkflow, receive, workflow } from "june/core";
import { scriptedModel } from "june/testing";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { serveInspector } from "../../src/hosts/inspector/server.js";
import { launchChromium } from "../support/browser.js";
import { project } from "../support/cli.js";
import { durableLocations, stepRow, storeAt } from "../support/stores.js";
import { engineOn } from "../worker/support.js";

let browser;
beforeAll(async () => void (browser = await launchChromium()));
afterAll(() => browser?.close());

const prices = { scripted: { inputPerMillion: 1_000_000, outputPerMillion: 10_000 } };
/** It costs $111.22 at those prices. */
const usage = { inputTokens: 111, outputTokens: 22 };

async function newTab(url) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  onTestFinished(async () => {
    await page.close();
    expect(problems).toEqual([]);
  });
  await page.goto(url);
  const details = page.getByRole("complementary");
  return {
    page,
    details,
    sees: (text, within = page) => within.getByText(text).first().waitFor(),
    line: (hasText) => page.getByRole("treeitem").filter({ hasText }),
    card: (id) => page.getByRole("group", { name: new RegExp(` for ${id}$`) }),
    region: (name) => details.getByRole("region", { name, exact: true }),
    chips: () =>
      expect.poll(
        async () => (await page.locator(".chip").allInnerTexts()).map((it) => it.trim()),
        { timeout: 20_000 },
      ),
  };
}

const button = (within, name) => within.getByRole("button", { name, exact: true });

describe.each(durableLocations)("over %s", (_, newLocation) => {
  async function inspected() {
    const store = storeAt(await newLocation());
    const inspector = await serveInspector(store);
    onTestFinished(() => inspector.close());
    const engine = engineOn(store);
    /** One more start of a run that has ended, or its first. */
    async function drive(Workflow, runId, status = "done", options = {}) {
      if ((await engine.ids({ runId })).length > 0) await engine.client.run(runId).resume();
      else await engine.client.start(Workflow, {}, { runId, ...options });
      await engine.until(runId, { status });
    }
    return { ...engine, drive, open: (runId = "r") => newTab(`${inspector.url}#run=${runId}`) };
  }

  test("a request that someone else answers keeps its place, and a late denial is told who won", async () => {
    const { store, client, serve, until, open } = await inspected();
    const refund = tool({ inputSchema: z.object({}), needsApproval: true, execute: () => "paid" });
    const model = scriptedModel([{ toolCalls: [{ toolName: "refund", input: {} }] }, "Done"]);
    const Inner = defineWorkflow("inner", (ctx) => ctx.step("ok", approval("Third?")));
    const Three = defineWorkflow("three", (ctx) =>
      Promise.all([
        ctx.step("a", approval("First?")),
        ctx.step("b", generate({ model, prompt: "Settle it", tools: { refund } })),
        ctx.step("c", child(Inner, {})),
      ]),
    );
    await serve([Three, Inner]);
    const run = await client.start(Three, {}, { runId: "r" });
    await until("r", { status: "waiting", waiting: [{}, {}, {}, {}] });
    const [ana, bo] = [await open(), await open()];
    const ids = ["a", "b", "c/ok"];
    const places = () => Promise.all(ids.map((id) => bo.card(id).boundingBox()));
    const before = await places();
    const aim = await button(bo.card("a"), "Approve").boundingBox();

    await store.answer("r", "a", { approved: false, by: "Cy", reason: "Too long. ".repeat(40) });
    await bo.sees("Denied by Cy.", bo.card("a"));
    expect(await places()).toEqual(before);
    await bo.page.mouse.click(aim.x + 5, aim.y + 5);
    await until("r", { status: "waiting", waiting: [{}, {}, {}] });

    // The second tab hears nothing more until the answers have been used, and it has sent its own.
    let letHear;
    const hearing = new Promise((resolve) => (letHear = resolve));
    await bo.page.route("**/api/waits", (route) => hearing.then(() => route.continue()));
    await ana.page.getByLabel("Decide as").fill("Ana");
    for (const id of ["b", "c/ok"]) await button(ana.card(id), "Approve").click();
    expect(await run.result()).toMatchObject([{ approved: false }, {}, { by: "Ana" }]);
    for (const id of ["b", "c/ok"]) await button(bo.card(id), "Deny").click();
    await bo.sees("was rejected", bo.card("c/ok"));
    letHear();
    for (const id of ["b", "c/ok"]) {
      await bo.sees("Your denial was not taken. Approved by Ana.", bo.card(id));
    }
    await bo.sees('"by": "Ana"', bo.region("Value"));
  });

  test("a parked run shows an answer and an expiry before any worker has acted on them", async () => {
    const { store, client, serve, until, open } = await inspected();
    const Two = defineWorkflow("two", (ctx) =>
      Promise.all([
        ctx.step("note", receive()),
        ctx.step("late", approval("Now?", { timeoutMs: 4000 })),
      ]),
    );
    const worker = await serve([Two]);
    await client.start(Two, {}, { runId: "r" });
    await until("r", { status: "waiting", waiting: [{}, {}] });
    await worker.stop();
    await store.answer("r", "note", "<b>hello</b>");
    const { page, sees, card, chips } = await open();
    await sees('Answered. "<b>hello</b>"', card("note"));
    await sees("Expired with no answer.", card("late"));
    await chips().toEqual(["1 expired", "1 answered"]);
    expect(await button(page, "Approve").count()).toBe(0);
  });

  test("the resume line keeps the budget, and a worker's run says that its budget stopped it", async () => {
    const location = await newLocation();
    const { june, startJune } = project({
      "prices.json": JSON.stringify({
        scripted: { inputPerMillion: 0, outputPerMillion: 100_000 },
      }),
      "ask.ts": `import { generate } from "june/ai";
        import { scriptedModel } from "june/testing";
        const model = scriptedModel({ text: "Yes", usage: { inputTokens: 1, outputTokens: 20 } });
        export default async (ctx) => {
          for (let at = 0; at < 9; at++) await ctx.step("s" + at, generate({ model, prompt: "Go", maxOutputTokens: 20 }));
        };`,
    });
    const limits = ["--budget-usd=5", "--prices-file=prices.json"];
    const ui = startJune("ui", "--store", location);
    expect((await june("run", "ask.ts", "--run-id=r", "--store", location, ...limits)).code).toBe(
      1,
    );
    await ui.prints("http://");
    const { page, sees } = await newTab(ui.output.stdout.trim());
    await sees("$4.00");
    const line = await page.getByRole("status").locator("code").innerText();
    expect(line.split(" ")).toEqual(expect.arrayContaining(["june", "resume", "r", ...limits]));

    const { client, serve } = engineOn(storeAt(location));
    const Ask = defineWorkflow("ask", (ctx) =>
      ctx.step("a", generate({ model: scriptedModel("Yes"), prompt: "Go" })),
    );
    await serve([Ask], { runOptions: { budget: { tokens: 1 } } });
    await client.start(Ask, {}, { runId: "served" });
    await page.getByRole("option", { name: /served/ }).click();
    await sees(/Its budget stopped this run.*call resume\(\) on it from a client/);
  });

  test("totals are the lifetime's, and the store's results decide, whatever history has missed", async () => {
    const { store, serve, drive, open } = await inspected();
    const model = scriptedModel({ text: "Yes", usage });
    let [runOptions, isBroken] = [{ budget: { prices } } as object, true];
    const Job = defineWorkflow("job", async (ctx) => {
      await ctx.step("ask", generate({ model, prompt: "One" }));
      await ctx.step("fetch", () => (isBroken ? Promise.reject(new Error("offline")) : 1));
      await ctx.step("more", generate({ model, prompt: "Two" }));
    });
    await serve([Job], { runOptions: () => runOptions });
    await drive(Job, "r", "failed");
    const { page, sees, chips } = await open();
    await sees("$111.22 · 111 tokens in, 22 out");
    await chips().toEqual(["1 failed", "1 done"]);

    [runOptions, isBroken] = [{ history: false }, false];
    await drive(Job, "r");
    await sees("$222.44 · 222 tokens in, 44 out");
    await chips().toEqual(["3 done"]);

    const snapshot = await store.snapshot("r");
    const fork = { store, runId: "fork", snapshot, budget: { prices } };
    await workflow((ctx) => ctx.step("ask", generate({ model, prompt: "One" })), fork);
    await page.getByRole("option", { name: /fork/ }).click();
    await sees("Reuse saved $111.22");
    await sees("$222.44");
  });

  test("after a kill, a step whose result was saved is done, though history has it running", async () => {
    const location = await newLocation();
    const [store, doomed] = [storeAt(location), storeAt(location)];
    const inspector = await serveInspector(store);
    onTestFinished(() => inspector.close());
    const model = scriptedModel({ text: "Yes", usage });
    const never = new Promise(() => {});
    let release;
    const released = new Promise((resolve) => (release = resolve));
    const Job = defineWorkflow("job", (ctx) =>
      Promise.all([
        ctx.step("stuck", () => never),
        ctx
          .step("quick", () => released)
          .then(() => ctx.step("ask", generate({ model, prompt: "Go" }))),
      ]),
    );
    // Closing its store is a kill as a run sees it: nothing more is saved, and its lock goes.
    const onEvent = ({ type, id }) =>
      type === "step.finished" && id === "ask" && void doomed.close();
    const { client, serve } = engineOn(doomed);
    await serve([Job], { runOptions: { budget: { prices }, onEvent }, onError() {}, graceMs: 0 });
    await client.start(Job, {}, { runId: "r" });
    const { sees, chips } = await newTab(inspector.url);
    await chips().toEqual(["2 running"]);
    release();
    await sees("Its process died");
    await chips().toEqual(["1 interrupted", "2 done"]);
    await sees("$111.22");
  });

  test("each attempt has its own prompt, outcome and usage, and two of them make a diff", async () => {
    const { serve, drive, open } = await inspected();
    const look = tool({
      inputSchema: z.object({ port: z.string() }),
      execute: () => "ebb at noon",
    });
    const model = scriptedModel(({ prompt, turn }) => {
      if (!prompt.includes("BAD")) return { text: `Reply to <i>${prompt}</i>`, usage };
      if (turn === 0) {
        return {
          toolCalls: [{ toolName: "look", input: { port: "Faro" } }],
          usage: { inputTokens: 5, outputTokens: 0 },
        };
      }
      return new Error("No answer", {
        cause: Object.assign(new RangeError("deep cause"), { text: "garbled reply" }),
      });
    });
    let prompt;
    const Job = defineWorkflow("job", (ctx) =>
      ctx.step("ask", generate({ model, prompt, tools: { look } })),
    );
    await serve([Job], { runOptions: { budget: { prices } } });
    for (const [word, status] of [
      ["OLD", "done"],
      ["GOOD", "done"],
      ["BAD", "failed"],
      ["GOOD", "done"],
    ]) {
      prompt = `the ${word} prompt`;
      await drive(Job, "r", status);
    }
    prompt = "the OTHER prompt";
    await drive(Job, "second");

    const { page, details, sees, line, region } = await open();
    const pick = (number) => details.getByRole("button", { name: `Attempt ${number} ` }).click();
    await line("ask").click();
    await sees("the GOOD prompt", region("Prompt"));
    await sees("Reply to <i>the GOOD prompt</i>", region("Result"));
    await pick(3);
    await sees("the BAD prompt", region("Prompt"));
    for (const text of ["No answer", "deep cause", "garbled reply"]) {
      await sees(text, region("Error"));
    }
    for (const text of ["Faro", "ebb at noon"]) await sees(text, region("Tool calls"));
    await sees("$5.00 · 5 tokens in", details.getByRole("button", { pressed: true }));
    expect(await region("Result").count()).toBe(0);
    await pick(1);
    await sees("Reply to <i>the OLD prompt</i>", region("Result"));
    await sees("the OLD prompt", region("Prompt"));

    const changes = () =>
      expect.poll(() => details.locator("pre del, pre ins").allInnerTexts(), { timeout: 20_000 });
    await pick(2);
    await page.getByLabel("Compare with", { exact: true }).selectOption("Attempt 1");
    await changes().toEqual(["OLD", "GOOD", "OLD", "GOOD"]);
    await page.getByLabel("Compare with", { exact: true }).selectOption("Another run");
    await button(details, "second").click();
    await changes().toEqual(["OTHER", "GOOD", "OTHER", "GOOD"]);
    expect(await details.locator("i").count()).toBe(0);
  });

  test("steps are marked as cached, final or edited, and Enter goes to the first match", async () => {
    const { store, serve, drive, open } = await inspected();
    const model = scriptedModel({ text: "Yes", usage });
    let hash = "old";
    const code = {
      fingerprint: () => ({ version: 1, hash, parts: { "tide.ts": { parse: hash } } }),
    };
    const Job = defineWorkflow("job", async (ctx) => {
      await ctx.step("parse", () => "parsed");
      await ctx.step("charge", () => "charged", { final: true });
      await ctx.step("ask", generate({ model, prompt: "Go" }));
    });
    await serve([Job], { runOptions: { cache: store, code, budget: { prices } } });
    await drive(Job, "first");
    await drive(Job, "r");
    hash = "new";
    await drive(Job, "r");
    const { page, details, sees, line, chips } = await open();
    await chips().toEqual(["3 reused", "1 from the cache", "1 edited code", "1 final"]);
    await sees("Reuse saved $111.22");
    await button(page, "1 edited code").click();
    await page.getByRole("treeitem").click();
    await sees("Its code has been edited since: parse in tide.ts.", details);
    await button(page, "1 edited code").click();
    await page.getByLabel("Filter steps by id").fill("AR");
    await line("charge").click();
    await sees("because it is final", details);
    await page.getByLabel("Filter steps by id").press("Enter");
    await sees("parsed", details);
  });

  test("one run among many is found by id, status or tag, and Back returns to the one before", async () => {
    const { store, serve, drive, open } = await inspected();
    const Fails = defineWorkflow("fails", () => Promise.reject(new Error("no tide table")));
    await serve([Fails]);
    await drive(Fails, "Old-Needle", "failed", { tags: { customer: "a=b" } });
    for (let at = 0; at < 70; at++) {
      const lease = await store.open(`hay-${at}`);
      await lease.write([stepRow("only")]);
      await lease.release("done");
    }
    const { page, sees } = await open("hay-69");
    const runs = page.getByRole("listbox");
    const shows = (name) => page.getByRole("heading", { name, exact: true }).waitFor();
    await sees("50+ runs");
    await runs.press("End");
    await sees("71 runs");
    await shows("hay-20");

    for (const [label, text] of [
      ["Search runs by id", "d-nEEd"],
      ["Tag of runs", "customer=a=b"],
    ]) {
      await page.getByLabel(label).fill(text);
      await page.getByLabel(label).press("Enter");
      await shows("Old-Needle");
      await sees(/^1 run$/);
      await page.goBack();
      await shows("hay-20");
      await page.getByLabel(label).fill("");
      await sees("50+ runs");
    }
    await page.getByLabel("Status of runs").selectOption("failed");
    await sees(/^1 run$/);
    await runs.getByRole("option").click();
    await sees("no tide table");
    await page.getByLabel("Search runs by id").fill("hay");
    await sees("No run matches.");
  });
});
