import { build } from "esbuild";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { unwatchFile, watchFile } from "node:fs";
import { relative } from "node:path";
import { fileURLToPath } from "node:url";
import { ownModule } from "../../adapters/own-files.js";
import { EXIT, type ExitCode, flagWords } from "./command.js";
import { ENV_FILE, inheritedEnv } from "./env.js";
import { askToStop, stopSignal } from "./signals.js";
import { count, note, oneLine, paint } from "./view/text.js";

const BIN = fileURLToPath(ownModule("hosts/cli/bin"));
const POLL_MS = 200;

/**
 * Runs `june run entry` after each save of `entry`, its imports or the files that its flags name.
 * Each run gets a new process, since Node cannot unload a module.
 */
export async function watch(
  entry: string,
  { fresh, ...flags }: Readonly<Record<string, string | boolean | undefined>>,
): Promise<ExitCode> {
  const stopped = stopSignal();
  // A second Ctrl-C is for the child, which the terminal signals too.
  process.on("SIGINT", () => {});
  const inputs = [ENV_FILE, flags["props-file"], flags["prices-file"]].filter(
    (it) => typeof it === "string",
  );
  let files = [entry];

  for (let isFirst = true; ; isFirst = false) {
    files = (await importsOf(entry)) ?? files;
    const saved = firstSave([...files, ...inputs]);
    const words = flagWords({ ...flags, fresh: fresh && isFirst });
    const child = spawn(process.execPath, [...process.execArgv, BIN, "run", entry, ...words], {
      stdio: ["inherit", "inherit", "inherit", "ipc"],
      env: inheritedEnv,
    });
    const exited = once(child, "exit");
    const next = Promise.race([saved, stopped.then(() => undefined)]);
    if (await Promise.race([exited.then(() => true), next.then(() => false)])) {
      note(paint("dim", `Watching ${count(files.length, "source file")}. Ctrl-C stops.`));
    }

    const changed = await next;
    // The run parks: steps in flight finish and are saved, for the next process to reuse.
    askToStop(child);
    await exited;
    if (changed === undefined) return EXIT.stopped;
    note(paint("cyan", `\n${oneLine(relative("", changed))} changed.`));
  }
}

/** The user's files that `entry` imports, itself included. Undefined if they don't compile. */
async function importsOf(entry: string): Promise<string[] | undefined> {
  const result = await build({
    entryPoints: [entry],
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    write: false,
    metafile: true,
    logLevel: "silent",
  }).catch(() => undefined);
  return result && Object.keys(result.metafile.inputs);
}

/** Polling follows a path through an editor's save-by-rename, and sees a file appear. */
function firstSave(paths: readonly string[]): Promise<string> {
  return new Promise((resolve) => {
    for (const path of paths) {
      watchFile(path, { interval: POLL_MS }, (now, before) => {
        if (now.mtimeMs === before.mtimeMs) return;
        for (const other of paths) unwatchFile(other);
        resolve(path);
      });
    }
  });
}
