// One production build of examples/chat serves all of these. $JUNE_TEST_SCREENSHOTS names a folder
// for pictures of the chat.
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../support/browser.js";
import { NextApp } from "../support/next-app.js";
import { EXPECTED } from "../support/probed.js";
import { newPostgresDatabase } from "../support/stores.js";

const COMPLAINT = "The kettle from order 1042 leaks.";
const UP_TO_APPROVAL = [
  "Let me find that order.",
  "Order 1042 Done Enamel kettle, 1.5 l $39.90",
  "I am sorry to hear that. I will have our investigator look into it.",
  "Investigator Done Parcel Delivered 6 days ago",
  "Policy Full refund of faulty goods within 30 days of delivery",
  "The parcel came six days ago, well within the 30 days for faulty goods. A full refund is due.",
  "Good news: you can have all of your money back. Please confirm it below.",
].join(" ");
const PENDING = `${UP_TO_APPROVAL} Refund Needs your approval Order 1042 $39.90 Decline Approve`;
const REFUNDED =
  `${UP_TO_APPROVAL} Refund Done Refunded to Visa 4242 $39.90 Done. $39.90 is on its way to your ` +
  "Visa 4242, and should be there within three working days. There is no need to send anything back.";
const EACH_TOOL_ONCE = ["find order", "read policy", "refund order", "track parcel"];

const app = new NextApp();
let browser;

beforeAll(async () => {
  // One of the optional peers of june/copy is left out on purpose.
  expect(await app.build("pg", "twitter-text")).not.toMatch(/warning/i);
  [browser] = await Promise.all([launchChromium(), app.start()]);
}, 600_000);

afterAll(() => Promise.all([browser?.close(), app.remove()]));

beforeEach(() => {
  app.lines.length = 0;
  haltBefore("");
});

function haltBefore(word) {
  app.write("halt", word && `${word} `);
}

const toolsRun = () => app.lines.flatMap((line) => /^shop: (\w+ \w+)/.exec(line)?.[1] ?? []).sort();
const upTo = (text, word) => text.slice(0, text.indexOf(` ${word} `));

async function open(path = "/") {
  const page = await browser.newPage({
    viewport: { width: 900, height: 860 },
    reducedMotion: "reduce",
  });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  onTestFinished(async () => {
    await page.close();
    expect(errors).toEqual([]);
  });
  await page.goto(app.origin + path);
  return page;
}

async function say(page, text) {
  await page.getByLabel("Message").fill(text);
  await page.getByRole("button", { name: "Send" }).click();
}

function expectReplies(page, ...replies) {
  const read = async () =>
    (await page.locator("article.assistant").allInnerTexts()).map((it) =>
      it.replace(/\s+/g, " ").trim(),
    );
  return expect.poll(read, { timeout: 30_000 }).toEqual(replies);
}

async function photograph(page, name) {
  const folder = process.env.JUNE_TEST_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
}

test("a reply streams, outlasts reloads, and runs the approved tool once", async () => {
  const page = await open();
  await page.getByText("How can we help?").waitFor();
  await photograph(page, "welcome");
  haltBefore("money");
  await say(page, COMPLAINT);
  await expectReplies(page, upTo(PENDING, "money"));
  await page.reload();
  await expectReplies(page, upTo(PENDING, "money"));
  await photograph(page, "streaming");
  haltBefore("");
  await expectReplies(page, PENDING);

  await page.reload();
  await expectReplies(page, PENDING);
  await photograph(page, "approval");
  expect(toolsRun()).not.toContain("refund order");
  await page.getByRole("button", { name: "Approve" }).click();
  await expectReplies(page, REFUNDED);
  await page.reload();
  await expectReplies(page, REFUNDED);
  await photograph(page, "refunded");
  expect(await page.locator("article.user").allInnerTexts()).toEqual([COMPLAINT]);
  expect(toolsRun()).toEqual(EACH_TOOL_ONCE);
});

test("a turn finishes after kills of the server, and edited instructions repeat none of it", async () => {
  const page = await open();
  const tryAgain = page.getByRole("button", { name: "Try again" });
  async function restart(nextHalt) {
    await app.kill();
    await tryAgain.waitFor();
    await photograph(page, "killed");
    haltBefore(nextHalt);
    await app.start();
  }

  // The first kill is inside the sub-agent, and the second after the refund.
  haltBefore("well");
  await say(page, COMPLAINT);
  await page.getByText("The parcel came six days ago,").waitFor();
  await restart("working");
  await page.reload();
  await expectReplies(page, PENDING);
  await page.getByRole("button", { name: "Approve" }).click();
  await expectReplies(page, upTo(REFUNDED, "working"));
  await restart("");
  await tryAgain.click();
  await expectReplies(page, REFUNDED);
  expect(toolsRun()).toEqual(EACH_TOOL_ONCE);

  app.lines.length = 0;
  app.write("agent/instructions.txt", "Be curt.");
  await say(page, "Thanks");
  const thanked = "I am only a script, and found no order in “Thanks”. Try 1042 or 1057.";
  await expectReplies(page, REFUNDED, thanked);
  expect(app.lines).toEqual(['script: answer "Thanks"']);
});

test("a declined tool doesn't run", async () => {
  const page = await open();
  await say(page, COMPLAINT);
  await page.getByRole("button", { name: "Decline" }).click();
  const declined = "Refund Declined Order 1042 $39.90 All right, I have not refunded it.";
  await expectReplies(page, `${UP_TO_APPROVAL} ${declined}`);
  expect(toolsRun()).not.toContain("refund order");
});

test("markup in a reply stays text", async () => {
  const markup = `<img src=x onerror="document.title='run'"><b>bold</b>`;
  const reply = `I am only a script, and found no order in “${markup}”. Try 1042 or 1057.`;
  const page = await open();
  await say(page, markup);
  await expectReplies(page, reply);
  await page.reload();
  await expectReplies(page, reply);
  expect(await page.locator("article :is(img, b)").count()).toBe(0);
});

const PROBED = { ...EXPECTED, sms: expect.stringContaining("npm install sms-segments-calculator") };
const post = async (path) => (await fetch(app.origin + path, { method: "POST" })).json();
const outputOf = async (page) => JSON.parse(await page.locator("output").innerText());

test("June and its kits work in a route handler, on SQLite", async () => {
  expect(await post("/probe/route")).toEqual(PROBED);
});

test("they work in a server component", async () => {
  expect(await outputOf(await open("/probe/page"))).toEqual(PROBED);
});

test("they work in a server action, on Postgres", async () => {
  const page = await open("/probe/action");
  await page.getByRole("textbox").fill(await newPostgresDatabase());
  await page.getByRole("button").click();
  expect(await outputOf(page)).toEqual(PROBED);
});

test("a worker that instrumentation.ts starts drives what a route queues", async () => {
  expect(await post("/probe/queue")).toBe("Hello, worker");
});

test("100 requests at once each run a component, which sees their own headers", async () => {
  const callers = Array.from({ length: 100 }, (_, at) => `caller-${at}`);
  const seen = callers.map(async (caller) => {
    const response = await fetch(`${app.origin}/probe/echo`, { headers: { "x-caller": caller } });
    return /<output>(.*?)<\/output>/.exec(await response.text())?.[1];
  });
  expect(await Promise.all(seen)).toEqual(callers.map((caller) => `${caller} ${caller}`));
});
