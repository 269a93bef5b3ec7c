// Every name that a user can depend on is for good: see docs/compatibility.md. These tests fail when
// one is removed, renamed or added. If it is an addition, run them with -u and review the difference.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { EXIT } from "../../src/hosts/cli/command.js";
import { commands } from "../../src/hosts/cli/commands.js";
import { readDeclarations } from "./declarations.js";

const section = (title, lines) => `${[title, ...lines].join("\n  ")}\n`;

test("the options, fields, events and errors are those in declarations.txt", async () => {
  const texts = readDeclarations().map(({ isExported, text }) =>
    isExported ? `export ${text}\n` : `${text}\n`,
  );
  await expect(texts.join("\n")).toMatchFileSnapshot("declarations.txt");
});

test("the commands, flags and exit codes are those in commands.txt", async () => {
  const sections = [];
  for (const [name, entry] of Object.entries(commands)) {
    const { args, flags } = (await entry.load()).command;
    const lines = Object.entries(flags).map(([flag, { value = "" }]) =>
      `--${flag} ${value}`.trim(),
    );
    sections.push(section(["june", name, ...args].join(" "), lines.toSorted()));
  }
  const codes = Object.entries(EXIT).map(([meaning, code]) => `${code} ${meaning}`);
  sections.push(section("Exit codes", codes));
  await expect(sections.join("\n")).toMatchFileSnapshot("commands.txt");
});

/** The names that no type declares: the folder of `src` that has each kind, and how it is written there. */
const UNDECLARED = {
  "Error names": ["", /\bname(?::| =) "(\w+Error)"/g],
  "Environment variables": ["hosts/cli/", /\benv\.([A-Z_]+)/g],
  "Routes under a chat's id": ["hosts/chat/", /\["([A-Z]+ (?:\/\w+)?)", \w+\]/g],
  "OpenTelemetry's spans and attributes": ["adapters/otel/", /"((?:june|error)\.[\w.]+)"/g],
  "Temporal's workflows and signals": ["hosts/temporal/", /_(?:TYPE|SIGNAL) = "(\w+)"/g],
};

function sourceIn(folder) {
  const url = new URL(`../../src/${folder}`, import.meta.url);
  const files = readdirSync(url, { recursive: true }).filter((file) => /\.tsx?$/.test(file));
  return files.map((file) => readFileSync(new URL(file, url), "utf8")).join("\n");
}

test("the names that no type declares are those in names.txt", async () => {
  const sections = Object.entries(UNDECLARED).map(([title, [folder, pattern]]) => {
    const names = [...sourceIn(folder).matchAll(pattern)].map(([, name]) => name.trim());
    return section(title, [...new Set(names)].toSorted());
  });
  await expect(sections.join("\n")).toMatchFileSnapshot("names.txt");
});
