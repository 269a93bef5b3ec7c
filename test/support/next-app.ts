import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

const NEXT = "node_modules/next/dist/bin/next";
const PROBES = "test/system/programs/next";
const env = {
  ...process.env,
  NODE_ENV: undefined,
  NEXT_TELEMETRY_DISABLED: "1",
  OPENAI_API_KEY: "",
};

/** A copy of examples/chat outside the project, with probes added and June from its tarball. */
export class NextApp {
  readonly folder = mkdtempSync(join(tmpdir(), "june-next-"));
  /** What all its servers have printed. */
  readonly lines = [];
  origin;
  #server;

  async build(...packages) {
    const { folder } = this;
    const filter = (path) => !["node_modules", ".next", ".june"].includes(basename(path));
    cpSync("examples/chat", folder, { recursive: true, filter });
    // The build checks the example's types, but tests have none.
    const addUntyped = (from, to) =>
      this.write(to, `// @ts-nocheck\n${readFileSync(from, "utf8")}`);
    cpSync(PROBES, folder, { recursive: true });
    for (const file of readdirSync(PROBES, { recursive: true, encoding: "utf8" })) {
      if (statSync(join(PROBES, file)).isFile()) addUntyped(join(PROBES, file), file);
    }
    addUntyped("test/support/probe.tsx", "app/probe/probe.tsx");

    const tarball = await this.#run("npm", "pack", "--ignore-scripts", "--silent", process.cwd());
    const flags = ["--prefer-offline", "--no-audit", "--no-fund"];
    await this.#run("npm", "install", ...flags, `june@file:${tarball}`, ...packages);
    return this.#run(process.execPath, NEXT, "build");
  }

  write(path, text) {
    writeFileSync(join(this.folder, path), text);
  }

  /** A later server has the port of the first, so that a page can be reloaded. */
  async start() {
    const port = this.origin ? new URL(this.origin).port : "0";
    this.#server = spawn(process.execPath, [NEXT, "start", "-H", "127.0.0.1", "-p", port], {
      cwd: this.folder,
      env,
      stdio: ["ignore", "pipe", "inherit"],
    });
    await new Promise((resolve, reject) => {
      this.#server.on("exit", () => reject(new Error(this.lines.join("\n"))));
      createInterface(this.#server.stdout).on("line", (line) => {
        this.lines.push(line);
        this.origin ??= /http:\/\/[\d.:]+/.exec(line)?.[0];
        if (line.includes("Ready")) resolve(undefined);
      });
    });
  }

  async kill() {
    if (this.#server?.kill("SIGKILL")) await once(this.#server, "close");
  }

  async remove() {
    await this.kill();
    rmSync(this.folder, { recursive: true });
  }

  async #run(command, ...args) {
    const running = promisify(execFile)(command, args, { cwd: this.folder, env });
    const { stdout } = await running.catch((error) => {
      throw new Error(`${error.message}\n${error.stdout}`);
    });
    return stdout.trim();
  }
}
