import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const script = fileURLToPath(new URL("measure.js", import.meta.url));

/** The environment of a measured process, in which the peers send nothing home. */
export const subjectEnv = (mode) => ({
  ...process.env,
  NODE_ENV: mode,
  MASTRA_TELEMETRY_DISABLED: "1",
  LANGSMITH_TRACING: "false",
});

/** Makes one measurement in a new process, and gives its figures. */
export function measure({ react = "production", flags = [], ...request }) {
  const env = subjectEnv(react);
  const options = { env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] };
  const output = execFileSync(
    process.execPath,
    ["--expose-gc", ...flags, script, JSON.stringify(request)],
    options,
  );
  const figures = JSON.parse(output.trim().split("\n").at(-1));
  return { ...figures, usPerStep: (figures.cpuMs * 1000) / request.steps };
}

const scratch = mkdtempSync(join(tmpdir(), "june-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/** The path of a file that doesn't exist yet, in a folder of its own. */
export const newFile = () => join(mkdtempSync(join(scratch, "run-")), "data");

/** Calls `use` with a new file, and removes it afterwards. */
export function withFile(use) {
  const file = newFile();
  try {
    return use(file);
  } finally {
    rmSync(dirname(file), { recursive: true });
  }
}

export const medianBy = (samples, field) =>
  samples.toSorted((a, b) => a[field] - b[field])[samples.length >> 1];

export const show = (value, digits = 0) =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });

/** Shows `value`, and marks it and fails the benchmark if it is over `limit`. */
export function within(value, limit, digits) {
  if (value <= limit) return show(value, digits);
  process.exitCode = 1;
  return `${show(value, digits)} (missed)`;
}

/** Prints the head of a Markdown table, and gives the function that prints a row. */
export function table(title, columns) {
  const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
  console.log(`\n${title}\n`);
  row(...columns);
  row(...columns.map(() => "---"));
  return row;
}
