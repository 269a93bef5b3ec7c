import { createRequire } from "node:module";
import { quote, UsageError } from "../../core/data/errors.js";
import { EXIT, type ExitCode, helpOf, parseCommandLine } from "./command.js";
import { commands } from "./commands.js";
import { loadEnv } from "./env.js";
import { stopWhenAsked } from "./signals.js";
import { reportError } from "./view/error.js";
import { print, table } from "./view/text.js";

/** Runs the `june` command with these arguments, and ends the process. */
export async function main(argv: readonly string[]): Promise<never> {
  if (process.env.JUNE_DEBUG) process.setSourceMapsEnabled(true);
  process.on("uncaughtException", (error) => process.exit(reportError(error)));
  stopWhenAsked();
  // A reader that has seen enough, such as `head`, is no reason to drop paid work.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", ignoreClosedPipe);

  const code = await dispatch(argv).catch(reportError);
  await Promise.all([flush(process.stdout), flush(process.stderr)]);
  // A workflow's module may have left a timer or a connection open.
  return process.exit(code);
}

async function dispatch([name = "help", ...rest]: readonly string[]): Promise<ExitCode> {
  if (name === "--version" || name === "-v") {
    print((createRequire(import.meta.url)("june/package.json") as { version: string }).version);
    return EXIT.done;
  }
  if (name === "help" && rest[0] !== undefined) return dispatch([rest[0], "--help"]);
  if (name === "help" || name === "--help" || name === "-h") {
    print(overview());
    return EXIT.done;
  }

  const entry = Object.hasOwn(commands, name) ? commands[name] : undefined;
  if (entry === undefined) {
    const hint = /\.m?[jt]sx?$/.test(name) ? `Try "june run ${name}".` : 'See "june --help".';
    throw new UsageError(`There is no command ${quote(name)}. ${hint}`);
  }
  const { command } = await entry.load();
  const line = parseCommandLine(name, command, rest);
  if (line === "help") {
    print(helpOf(name, entry.summary, command));
    return EXIT.done;
  }
  loadEnv();
  return (await command.run(line.args, line.flags)) ?? EXIT.done;
}

function overview(): string {
  return [
    "Usage: june <command> [flags]",
    table(Object.entries(commands).map(([name, { summary }]) => [`  ${name}`, summary])),
    'See "june <command> --help" for its flags, and "june --version" for the version.',
    `Exit codes: ${Object.entries(EXIT)
      .map(([meaning, code]) => `${code} ${meaning}`)
      .join(", ")}.`,
  ].join("\n\n");
}

function ignoreClosedPipe(error: NodeJS.ErrnoException): void {
  if (error.code !== "EPIPE") throw error;
}

function flush(stream: NodeJS.WriteStream): Promise<unknown> {
  return new Promise((resolve) => stream.write("", resolve));
}
