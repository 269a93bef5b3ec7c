import { parseArgs } from "node:util";
import { quote, UsageError } from "../../core/data/errors.js";
import { table } from "./view/text.js";

export const EXIT = { done: 0, failed: 1, misuse: 2, waiting: 3, stopped: 130 } as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** No argument of a process can hold this, so it can stand for a flag's text that was left out. */
const NO_TEXT = "\0";

/**
 * A switch, or, with `value` (its placeholder in the help), a flag that takes `<text>` or `[text]`,
 * or, as `<text>...`, may be given several times.
 */
interface Flag {
  readonly value?: string;
  readonly help: string;
}

type Flags = Readonly<Record<string, Flag>>;

export type FlagValues<F extends Flags> = {
  readonly [Name in keyof F]?: F[Name] extends { value: `[${string}]` }
    ? string | true
    : F[Name] extends { value: `${string}...` }
      ? string[]
      : F[Name] extends { value: string }
        ? string
        : boolean;
};

type ArgValues<A extends readonly string[]> = {
  readonly [At in keyof A]: A[At] extends `${string}...`
    ? string[]
    : A[At] extends `<${string}>`
      ? string
      : string | undefined;
};

interface Definition<A extends readonly string[], F extends Flags> {
  /** Each is `<required>`, `[optional]` or, in the last place, `<several>...` or `[any]...`. */
  readonly args: A;
  readonly flags: F;
  run(args: ArgValues<A>, flags: FlagValues<F>): Promise<ExitCode | void>;
}

export type Command = Definition<readonly string[], Flags>;

type CommandLine = { args: Parameters<Command["run"]>[0]; flags: Parameters<Command["run"]>[1] };

/** Types a command's `run` by its arguments and flags, which also give its help. */
export function defineCommand<const A extends readonly string[], const F extends Flags>(
  definition: Definition<A, F>,
): Command {
  return definition;
}

export const jsonFlag = { json: { help: "Print JSON" } } as const;

export function parseCommandLine(
  name: string,
  command: Command,
  argv: readonly string[],
): CommandLine | "help" {
  const misuse = (problem: string): UsageError =>
    new UsageError(`${problem}\n${usageOf(name, command)}\nSee "june ${name} --help".`);

  let parsed;
  try {
    parsed = parseWords(command, argv, (next) => next?.startsWith("-") === false);
    // In `june run --cache file.tsx`, the word after the flag can only be the argument.
    const required = command.args.filter((arg) => arg.startsWith("<"));
    if (parsed.positionals.length < required.length) {
      parsed = parseWords(command, argv, () => false);
    }
  } catch (error) {
    throw misuse((error as Error).message.replace(/ To specify a positional.*/, ""));
  }
  if (parsed.values.help) return "help";

  const given = [...parsed.positionals];
  const args = command.args.map((arg) => {
    if (given.length === 0 && arg.startsWith("<")) throw misuse(`The ${arg} is missing.`);
    return arg.endsWith("...") ? given.splice(0) : given.shift();
  });
  if (given.length > 0) throw misuse(`The argument ${quote(given[0])} is one too many.`);
  const flags = Object.entries<unknown>(parsed.values).map(([flag, it]) => [
    flag,
    it === NO_TEXT || it,
  ]);
  return { args, flags: Object.fromEntries(flags) } as CommandLine;
}

/** `isText` says whether the word after a flag whose text is optional is that text. */
function parseWords(
  { flags }: Command,
  argv: readonly string[],
  isText: (next: string | undefined) => boolean,
): { values: Record<string, unknown>; positionals: string[] } {
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const args = argv.map((word, at) => {
    const mayBeBare =
      at < end && word.startsWith("--") && flags[word.slice(2)]?.value?.startsWith("[");
    return mayBeBare && !isText(argv[at + 1]) ? `${word}=${NO_TEXT}` : word;
  });
  const options = Object.entries(flags).map(
    ([flag, { value }]) =>
      [
        flag,
        {
          type: value === undefined ? "boolean" : "string",
          multiple: value?.endsWith("...") === true,
        },
      ] as const,
  );
  return parseArgs({
    args,
    options: { ...Object.fromEntries(options), help: { type: "boolean", short: "h" } },
    allowPositionals: true,
  });
}

export function helpOf(name: string, summary: string, command: Command): string {
  const flags = Object.entries(command.flags).map(([flag, { value = "", help }]) => [
    `  --${flag} ${value}`,
    help,
  ]);
  return [`${summary}.`, usageOf(name, command), table(flags)].join("\n\n").trimEnd();
}

function usageOf(name: string, { args, flags }: Command): string {
  return ["Usage: june", name, ...args, ...(Object.keys(flags).length > 0 ? ["[flags]"] : [])].join(
    " ",
  );
}

/** The value of a flag such as `--concurrency 8`. */
export function numberFlag(name: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^(\d+\.?\d*|\.\d+)(e\d+)?$/.test(text)) return Number(text);
  throw new UsageError(`--${name} takes a number in plain digits, but got ${quote(text)}.`);
}

/** Flags as they are written on a command line. */
export function flagWords(flags: Readonly<Record<string, string | boolean | undefined>>): string[] {
  return Object.entries(flags).flatMap(([name, value]) => {
    if (typeof value === "string") return `--${name}=${value}`;
    return value ? `--${name}` : [];
  });
}

/** A command line that can be pasted into a shell. */
export function commandLine(...words: readonly string[]): string {
  const quoted = words.map((word) =>
    /^[\w./:@=+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`,
  );
  return ["june", ...quoted].join(" ");
}
