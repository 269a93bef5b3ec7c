import { realpathSync } from "node:fs";
import { parse, relative, sep } from "node:path";
import { quote, UsageError } from "../../core/data/errors.js";
import { keyOf } from "../../core/data/key.js";
import { isPlainObject } from "../../core/data/value.js";
import type { RunSummary } from "../../core/ports/store.js";
import { jobOf as fleetJobOf } from "../fleet/job.js";
import type { FlagValues } from "./command.js";
import { parseJson, readJson } from "./input.js";
import { checkFile } from "./load/module.js";
import { storeFlag, storeFolder } from "./store.js";

/** What the command runs. It is saved as the run's `input`, so that `june resume` needs only an id. */
export interface Job {
  readonly file: string;
  readonly props: Readonly<Record<string, unknown>>;
}

export const jobFlags = {
  props: { value: "<json>", help: "The workflow's props, as a JSON object" },
  "props-file": { value: "<file>", help: "A JSON file that holds the props" },
  "run-id": {
    value: "<id>",
    help: "The run to start or resume (default: made from the file and props)",
  },
  ...storeFlag,
} as const;

type JobFlags = FlagValues<typeof jobFlags>;

export function jobOf(path: string, flags: JobFlags): { job: Job; runId: string } {
  checkFile(path);
  const job = { file: realpathSync(path), props: propsOf(flags) };
  return { job, runId: flags["run-id"] ?? defaultRunId(job, storeFolder(flags)) };
}

/** Whether a run's input is the command's own. `june resume` refuses any other run. */
export function isJob(input: unknown): input is Job {
  const { file, props } = Object(input) as Record<string, unknown>;
  return typeof file === "string" && isPlainObject(props);
}

export function storedJob({ runId, input }: RunSummary): Job {
  if (isJob(input)) return { file: input.file, props: input.props };
  if (fleetJobOf(input)) {
    throw new UsageError(
      `Run ${quote(runId)} belongs to a fleet, and goes on by itself while a worker is up. ` +
        "If it has ended, call resume() on it from a client.",
    );
  }
  const warning =
    input === undefined ? "" : " That replaces the run's stored input, which its program may need.";
  throw new UsageError(
    `Run ${quote(runId)} was not started by "june run", so its file is unknown. ` +
      `Run its program again, or name the file: "june run <file> --run-id <run>".${warning}`,
  );
}

function propsOf({ props: text, "props-file": path }: JobFlags): Job["props"] {
  if (text !== undefined && path !== undefined) {
    throw new UsageError("Give either --props or --props-file, not both.");
  }
  const props = path === undefined ? parseJson(text ?? "{}", "--props") : readJson(path);
  if (isPlainObject(props)) return props;
  throw new UsageError(
    `${path ?? "--props"} must hold a JSON object such as {"topic":"tides"}, but holds ${quote(props)}.`,
  );
}

/** The path is taken from the store's folder, so a project that is moved or copied keeps its runs. */
function defaultRunId({ file, props }: Job, folder: string | undefined): string {
  const path = (folder === undefined ? file : relative(folder, file)).replaceAll(sep, "/");
  const name = parse(file)
    .name.replace(/^-|[^\w.-]/g, "_")
    .slice(0, 40);
  return `${name}-${keyOf({ path, props }).slice(0, 12)}`;
}
