import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import {
  commandLine,
  defineCommand,
  numberFlag,
  parseCommandLine,
} from "../../src/hosts/cli/command.js";
import { loadEnv } from "../../src/hosts/cli/env.js";
import { readJson } from "../../src/hosts/cli/input.js";
import { jobOf } from "../../src/hosts/cli/job.js";
import { storeWords } from "../../src/hosts/cli/store.js";
import { Progress } from "../../src/hosts/cli/view/progress.js";
import { oneLine, safe, showJson } from "../../src/hosts/cli/view/text.js";
import { drawTree } from "../../src/hosts/cli/view/tree.js";
import { project } from "../support/cli.js";

describe("the command line", () => {
  const command = defineCommand({
    args: ["<run>", "[step]"],
    flags: { json: { help: "" } },
    run: async () => {},
  });

  test.each([
    [[], "The <run> is missing"],
    [["a", "b", "c"], '"c" is one too many'],
    [["a", "--jsno"], "Unknown option '--jsno'"],
  ])("%j is misuse", (argv, message) => {
    expect(() => parseCommandLine("show", command, argv)).toThrow(message);
  });

  test.each(["", "1,000", "0x10", "-1", "5$"])("%j is not a number", (text) => {
    expect(() => numberFlag("budget-usd", text)).toThrow("--budget-usd takes a number");
  });

  test("a suggested command survives the shell", () => {
    const words = ["it's", "$HOME", "a b", "`id`", "*", ""];
    const script = `june() { printf '%s\\n' "$@"; }; ${commandLine(...words)}`;
    expect(execFileSync("sh", ["-c", script], { encoding: "utf8" })).toBe(`${words.join("\n")}\n`);
  });

  test("a suggested command holds no password", () => {
    expect(storeWords({ store: "postgres://june:secret@127.0.0.1/db" })).toEqual([
      "--store",
      "<url>",
    ]);
  });
});

describe("input files", () => {
  afterEach(() => {
    vi.unstubAllEnvs().restoreAllMocks();
  });

  const saved = {
    "with a BOM": (text) => Buffer.from(`\ufeff${text}`),
    "with CRLF": (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
    "as UTF-16LE": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
    "as UTF-16BE": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  };

  test.each(Object.entries(saved))("props and .env saved %s", (_, save) => {
    const { folder } = project({
      "props.json": save('{\n"topic": "café"\n}\n'),
      ".env": save('TOPIC=café\n# A comment\n  \nexport QUOTED="a # b"\nALREADY=file\n'),
    });
    expect(readJson(join(folder, "props.json"))).toEqual({ topic: "café" });

    vi.stubEnv("TOPIC", undefined).stubEnv("QUOTED", undefined).stubEnv("ALREADY", "shell");
    loadEnv(join(folder, ".env"));
    expect(process.env).toMatchObject({ TOPIC: "café", QUOTED: "a # b", ALREADY: "shell" });
  });

  test("a line of .env that sets nothing is named, but not shown", () => {
    const { folder } = project({ ".env": 'PEM="a\nb c\nd" # key\nset KEY=secret\nAFTER=1\n' });
    const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
    vi.stubEnv("PEM", undefined).stubEnv("AFTER", undefined);
    loadEnv(join(folder, ".env"));
    expect(stderr.mock.calls).toEqual([
      [`Line 4 of ${folder}/.env is not NAME=value, and was ignored.\n`],
    ]);
    expect(process.env).toMatchObject({ PEM: "a\nb c\nd", AFTER: "1" });
  });

  test.each([
    [Buffer.from('{"topic":"café"}', "latin1"), "Save it as UTF-8"],
    [Buffer.from('{"topic":"cafe"}', "utf16le"), "Save it as UTF-8"],
    ["", "is empty"],
    ["{topic: 1}", "not valid JSON"],
  ])("a file that would be a guess is refused (%#)", (content, message) => {
    const { folder } = project({ "props.json": content });
    expect(() => readJson(join(folder, "props.json"))).toThrow(message);
  });
});

test("the default run id follows the path and the props, but not the project's place", () => {
  const files = { "a/flow.ts": "", "b/flow.ts": "" };
  const [here, moved] = [project(files).folder, project(files).folder];
  const idOf = (folder, file, props) =>
    jobOf(join(folder, file), { props, store: join(folder, "runs.db") }).runId;

  const id = idOf(here, "a/flow.ts", '{"x":1,"y":2}');
  expect(id).toMatch(/^flow-[\da-f]{12}$/);
  expect(idOf(moved, "a/flow.ts", '{ "y": 2, "x": 1 }')).toBe(id);
  expect(idOf(here, "b/flow.ts", '{"x":1,"y":2}')).not.toBe(id);
  expect(idOf(here, "a/flow.ts", '{"x":1,"y":3}')).not.toBe(id);
});

describe("text", () => {
  const hostile = "a\u001b[2J\u009b1m\u0007\r\u202e\u007f\nb";

  test("control characters are spelt out", () => {
    expect(safe(hostile)).toBe("a\\u001b[2J\\u009b1m\\u0007\\u000d\\u202e\\u007f\nb");
    expect(oneLine("a\nb")).toBe("a\\nb");
  });

  test("JSON is printable, and keeps the exact text", () => {
    expect(showJson(hostile)).toMatch(/^[ -~]+$/);
    expect(JSON.parse(showJson(hostile))).toBe(hostile);
  });
});

test("an error is laid to the last step that failed with it, whichever was queued first", () => {
  const progress = new Progress("r");
  const error = { name: "Error", message: "no" };
  for (const id of ["a", "b", "c"]) progress.record({ type: "step.started", id, at: 0 });
  for (const id of ["a", "c", "b"]) progress.record({ type: "step.failed", id, error, at: 0 });
  expect(progress.stepThatThrew(new Error("no"))).toBe("b");

  progress.record({ type: "step.finished", id: "b", at: 0 });
  expect(progress.stepThatThrew(new Error("no"))).toBe("c");
  expect(progress.stepThatThrew(new Error("other"))).toBeUndefined();
});

test("a tree of 10,000 steps keeps the failure and the wait in view, under their group", () => {
  const progress = new Progress("big");
  const ids = Array.from({ length: 10_000 }, (_, at) => `batch/${at}`);
  for (const id of ids) progress.record({ type: "step.reused", id, kind: "model", at: 0 });
  progress.record({
    type: "step.failed",
    id: "batch/7000",
    error: { name: "Error", message: "no" },
    at: 1,
  });
  progress.record({
    type: "wait.requested",
    id: "w",
    wait: { id: "w", kind: "tool", stepId: "batch/9000" },
    at: 1,
  });
  const children = ids.map((id) => ({ type: "Step", id, children: [] }));

  expect(drawTree({ type: "Scope", id: "batch", children }, progress.steps, 6)).toEqual([
    "▾ batch",
    "  = 0  reused",
    "  = 1  reused",
    "  ✗ 7000  Error: no",
    "  ? 9000  waiting",
    "… 9,996 more: 9,996 reused",
  ]);
});
