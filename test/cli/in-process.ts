import { join } from "node:path";
import { vi } from "vitest";
import { parseCommandLine } from "../../src/hosts/cli/command.js";
import { commands } from "../../src/hosts/cli/commands.js";
import * as modules from "../../src/hosts/cli/load/module.js";
import * as consoles from "../../src/hosts/cli/view/console.js";
import { reportError } from "../../src/hosts/cli/view/error.js";
import { project } from "../support/cli.js";

const EVENTS = ["SIGINT", "SIGTERM", "beforeExit"];

/** The commands, called in this process, on a store of their own. `flow` stands for the file's default export. */
export function inProcess(flow) {
  const { folder, write } = project({ "flow.ts": "" });
  const [file, store] = [join(folder, "flow.ts"), join(folder, "runs.db")];

  async function june(name, ...words) {
    const output = { stdout: "", stderr: "" };
    const listeners = EVENTS.map((event) => process.listeners(event));
    const spies = [
      vi.spyOn(modules, "loadModule").mockResolvedValue({ default: flow }),
      vi.spyOn(consoles, "redirectConsole").mockReturnValue(),
      ...Object.keys(output).map((stream) =>
        vi.spyOn(process[stream], "write").mockImplementation((text) => !!(output[stream] += text)),
      ),
    ];
    vi.stubEnv("JUNE_STORE", store);
    try {
      const { command } = await commands[name].load();
      const { args, flags } = parseCommandLine(name, command, words);
      const code = await command.run(args, flags).catch(reportError);
      return { ...output, code: code ?? 0 };
    } finally {
      vi.unstubAllEnvs();
      for (const spy of spies) spy.mockRestore();
      EVENTS.forEach((event, at) => {
        const added = process.listeners(event).filter((it) => !listeners[at].includes(it));
        for (const listener of added) process.off(event, listener);
      });
    }
  }

  const onFile =
    (name) =>
    (...flags) =>
      june(name, file, "--run-id=r", ...flags);
  return { june, run: onFile("run"), plan: onFile("plan"), folder, write, store };
}

export async function json(result) {
  return JSON.parse((await result).stdout);
}

/** The words of the `june` line that follows `lead` in a command's output. */
export function suggested({ stderr }, lead) {
  return new RegExp(`${lead}: june (.*)`).exec(stderr)[1].split(" ");
}

export const upTo = (count) => Array.from({ length: count }, (_, at) => at);
