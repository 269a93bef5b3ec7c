import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { BIN, project } from "../support/cli.js";
import { storeAt } from "../support/stores.js";

const LETTERS = `
import { Agent, Step } from "june";
import { scriptedModel } from "june/testing";
import { greeting } from "./greeting";

const model = scriptedModel(({ prompt }) => prompt.toUpperCase());

export default ({ names = ["a", "b"] }: { names?: string[] }) => (
  <Agent model={model}>
    {names.map((name) => <Step key={name} id={name} prompt={name === "a" ? greeting : name} />)}
  </Agent>
);`;

const letters = () =>
  project({ "flow.tsx": LETTERS, "greeting.ts": 'export const greeting: string = "hi";' });

describe("loading", () => {
  test("an async function gets props, .env and its imports, and only its value is on stdout", async () => {
    const { june } = project({
      "flow.ts": `
        import { unit } from "./lib/index.js";
        import sizes from "./sizes.json";
        export default async (ctx, { n }) => {
          console.log("noise");
          return ctx.step("size", () => ({ size: sizes[n] + unit + process.env.SUFFIX }));
        };`,
      "lib/index.ts": 'export const unit: string = "cm";',
      "sizes.json": "[10, 20]",
      "props.json": '{ "n": 1 }',
      ".env": "SUFFIX=!",
    });
    const { code, stdout, stderr } = await june("run", "flow.ts", "--props-file", "props.json");
    expect([code, JSON.parse(stdout)]).toEqual([0, { size: "20cm!" }]);
    expect(stderr).toContain("noise\n");
  });

  test("a named workflow runs, and so does its child", async () => {
    const { june } = project({
      "flow.ts": `
        import { child, defineWorkflow } from "june";
        const double = defineWorkflow("double", async (ctx, { n }) => ctx.step("times", () => 2 * n));
        export default defineWorkflow("parent", async (ctx, props) => ctx.step("double", child(double, props)));`,
    });
    expect(await june("run", "flow.ts", "--props", '{"n":4}')).toMatchObject({
      code: 0,
      stdout: "8\n",
    });
  });

  test("a project's own copy of React is not a second one", async () => {
    const { june } = project({
      "node_modules/react/index.js": 'throw new Error("a second React")',
      "flow.tsx": `
        import { Result } from "june";
        import { memo, useState } from "react";
        export default memo(() => <Result value={useState("one")[0]} />);`,
    });
    expect(await june("run", "flow.tsx")).toMatchObject({ code: 0, stdout: "one\n" });
  });
});

describe("errors", () => {
  test.each([
    ["a syntax error", 1, "const a = 1;\nconst b = ;", "SyntaxError"],
    [
      "a step that throws",
      1,
      'export default async (ctx: any) =>\n ctx.step("a", () => { throw new Error("boom"); });',
      "Error in step a: boom",
    ],
    [
      "a model that fails",
      1,
      'import { Step } from "june"; import { model } from "./down";\nexport default () => <Step id="ask" prompt="?" model={model} />;',
      "in step ask: down",
    ],
    [
      "a step with no model",
      2,
      'import { Step } from "june";\nexport default () => <Step id="ask" prompt="?" />;',
      "model",
    ],
    [
      "a step with no id",
      2,
      'import { Step } from "june";\nexport default () => <Step prompt="?" />;',
      "needs an id",
    ],
    [
      "a workflow function that isn't async",
      1,
      'export default (ctx) =>\n ctx.step("a", () => 1);',
      "declared async",
    ],
    [
      "a misspelt import",
      1,
      'type Erased = 1;\nimport { Stpe } from "june"; export default () => <Stpe />;',
      "Stpe",
    ],
  ])("%s points at the user's line", async (_, code, source, message) => {
    const { june } = project({
      "flow.tsx": source,
      "down.ts": `import { scriptedModel } from "june/testing";
        export const model = scriptedModel(Object.assign(new Error("down"), { stack: "" }));`,
    });
    const result = await june("run", "flow.tsx");
    expect(result).toMatchObject({ code, stdout: "", stderr: expect.stringContaining(message) });
    expect(result.stderr).toContain("at flow.tsx:2:");
    expect(result.stderr).toContain(`2 | ${source.split("\n")[1]}`);
  });

  test.each([
    [["launch"], 'no command "launch"'],
    [["run", "missing.tsx"], 'no file "missing.tsx"'],
    [["run", "greeting.ts"], "default export"],
    [["run", "flow.tsx", "--props", "[1]"], "must hold a JSON object"],
    [["run", "flow.tsx", "--concurrency", "0"], "--concurrency must be"],
    [["run", "flow.tsx", "--store", "mysql://127.0.0.1/db"], "postgres://"],
    [["resume", "nope"], 'no run "nope"'],
  ])("%j is misuse, and creates no store", async (args, message) => {
    const { june, folder } = letters();
    expect(await june(...args)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
    expect(existsSync(join(folder, ".june"))).toBe(false);
  });

  test("a step that can never end fails the run", async () => {
    const { june } = project({
      "flow.ts": 'export default async (ctx) => ctx.step("stuck", () => new Promise(() => {}));',
    });
    expect(await june("run", "flow.ts")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Step "stuck" awaits a promise'),
    });
  });

  test("escape sequences in ids, results and errors are never printed", async () => {
    const { june } = project({
      "flow.ts": `
        const text = "\\x1b]0;title\\x07\\x9b2J";
        export default async (ctx) => {
          await ctx.catch((ctx) => ctx.step("b" + text, () => { throw new Error(text); }), () => null);
          return ctx.step("a" + text, () => text);
        };`,
    });
    for (const args of [
      ["run", "flow.ts", "--run-id", "r"],
      ["plan", "flow.ts", "--run-id", "r"],
      ["show", "r"],
      ["export", "r"],
    ]) {
      const { stdout, stderr } = await june(...args);
      expect(stdout).toContain("\\u001b]0;title");
      expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
    }
  });
});

test("plan says why a step will run, and the run agrees", async () => {
  const { june, json, write } = letters();
  await june("run", "flow.tsx");
  write("greeting.ts", 'export const greeting = "hello";');
  expect((await june("plan", "flow.tsx")).stdout).toBe("reuse  b\nrun    a  prompt changed\n");
  expect(await json("run", "flow.tsx")).toMatchObject({ ran: ["a"], reused: ["b"] });
});

test("--fresh starts over, unless the file doesn't load", async () => {
  const { june, json, write } = letters();
  await june("run", "flow.tsx", "--run-id", "r");
  expect(await json("run", "flow.tsx", "--run-id", "r", "--fresh")).toMatchObject({
    reused: [],
    status: "done",
  });
  write("greeting.ts", "export const = ;");
  expect(await june("run", "flow.tsx", "--run-id", "r", "--fresh")).toMatchObject({ code: 1 });
  expect((await june("show", "r", "a")).stdout).toBe("HI\n");
});

test("--no-prompts keeps prompts out of the store", async () => {
  const { june, folder } = letters();
  await june("run", "flow.tsx", "--run-id", "open", "--props", '{"names":["a"]}');
  await june("run", "flow.tsx", "--run-id", "closed", "--props", '{"names":["a"]}', "--no-prompts");
  const store = storeAt(join(folder, ".june/runs.db"));
  const historyOf = async (runId) => (await store.history(runId)).map(({ text }) => text).join();
  expect(await historyOf("open")).toContain('"hi"');
  expect(await historyOf("closed")).not.toContain('"hi"');
});

test("a spent budget fails the run, and a larger one resumes it", async () => {
  const { json } = letters();
  const { runId, error } = await json("run", "flow.tsx", "--budget-tokens", "1");
  expect(error.name).toBe("BudgetExceededError");
  expect(await json("resume", runId, "--budget-tokens", "100000")).toMatchObject({
    status: "done",
  });
});

test("--watch runs what changed, and outlives a syntax error", async () => {
  const { startJune, write } = letters();
  const { child, prints, exited, output } = startJune("run", "flow.tsx", "--watch", "--fresh");
  await prints("Watching 2 source files");
  write("greeting.ts", "export const = ;");
  await prints("SyntaxError");
  write("greeting.ts", 'export const greeting = "hello";');
  await prints("a: HELLO");
  expect(output.stderr).toContain("1 ran, 1 reused");
  child.kill("SIGINT");
  expect(await exited).toMatchObject({ code: 130 });
});

test("--watch lets a step in flight finish where, as on Windows, any signal kills", async () => {
  const flow = `
    import { existsSync } from "node:fs";
    import { setTimeout } from "node:timers/promises";
    export default async (ctx) => ctx.step("slow", async () => {
      console.log("working");
      while (!existsSync("finish")) await setTimeout(20);
    });`;
  const { start, write } = project({
    "flow.ts": flow,
    "windows.cjs": `
      const { prototype } = require("node:child_process").ChildProcess;
      const { kill } = prototype;
      prototype.kill = function () { return kill.call(this, "SIGKILL"); };`,
  });
  const watching = start([
    process.execPath,
    "--require=./windows.cjs",
    BIN,
    "run",
    "flow.ts",
    "--watch",
  ]);
  await watching.prints("working");
  write("flow.ts", `${flow}\n`);
  await watching.prints("Stopping once");
  write("finish", "");
  await watching.prints("1 reused");
  expect(watching.output.stderr.match(/working/g)).toHaveLength(1);
  watching.child.kill("SIGINT");
  await watching.exited;
});

const SLOW = `
import { existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { approval } from "june/core";

export default async (ctx) => {
  const slow = async () => {
    console.log("working");
    while (!existsSync("finish")) await setTimeout(20);
  };
  const [decision] = await Promise.all([
    ctx.step("ok", approval("Ship it?")),
    ctx.step("slow", slow).then(() => ctx.step("next", () => 1)),
  ]);
  return decision;
};`;

describe("Ctrl-C", () => {
  test("saves the running step, starts no other, and leaves the approval answerable", async () => {
    const { startJune, june, json, write } = project({ "flow.ts": SLOW });
    const { child, prints, exited } = startJune(
      "run",
      "flow.ts",
      "--run-id",
      "r",
      "--concurrency",
      "2",
    );
    await prints("working");
    await prints("waiting ok");
    child.kill("SIGINT");
    await prints("Stopping");
    write("finish", "");
    expect(await exited).toMatchObject({
      code: 130,
      stderr: expect.stringContaining("june resume r --concurrency=2"),
    });
    expect(await june("approve", "r")).toMatchObject({ code: 0 });
    expect(await json("resume", "r")).toMatchObject({
      value: { approved: true },
      reused: ["slow"],
    });
  });

  test("twice aborts a step that would never end", async () => {
    const { startJune, json } = project({ "flow.ts": SLOW });
    const { child, prints, exited } = startJune("run", "flow.ts", "--json");
    await prints("working");
    await prints("waiting ok");
    child.kill("SIGINT");
    await prints("Stopping");
    await setTimeout(300);
    child.kill("SIGINT");
    const { code, stdout, stderr } = await exited;
    expect([code, JSON.parse(stdout).status]).toEqual([130, "waiting"]);
    expect(stderr).toMatch(/^stopped after /m);
    expect(await json("runs")).toMatchObject([{ status: "waiting", waiting: [{ id: "ok" }] }]);
  });
});

test("a terminal gets a live tree and asks for approval, without colour under NO_COLOR", async () => {
  const { start, write } = project({ "flow.ts": SLOW });
  // `script`, of util-linux, gives the command a terminal.
  const command = `stty cols 80 rows 24; '${process.execPath}' '${BIN}' run flow.ts`;
  const { child, prints, exited } = start(["script", "-qec", command, "/dev/null"], {
    TERM: "xterm",
    NO_COLOR: "1",
  });
  await prints("Approve?");
  child.stdin.write("n not today\n");
  await prints("● slow");
  write("finish", "");
  const { code, stdout } = await exited;
  expect(code).toBe(0);
  expect(stdout).toContain("| Ship it?");
  expect(stdout).toContain('"reason": "not today"');
  expect(stdout).not.toMatch(/\p{Cc}\[\d+m/u);
});
