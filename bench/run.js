// npm run bench [-- bill compare scaling costs cache code batch growth chat] [--repeats 3] [--chart bench/chart.svg]
// It prints Markdown tables, and exits with 1 if a figure misses its limit.
import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { batch } from "./batch.js";
import { bill } from "./bill.js";
import { cache } from "./cache.js";
import { chart } from "./chart.js";
import { chat } from "./chat.js";
import { code } from "./code.js";
import { compare } from "./compare.js";
import { costs } from "./costs.js";
import { growth } from "./growth.js";
import { scaling } from "./scaling.js";

const options = { repeats: { type: "string", default: "3" }, chart: { type: "string" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const repeats = Number(values.repeats);

function installPeers() {
  if (parseInt(process.versions.node) < 22) {
    throw new Error("Mastra needs Node 22 or later. Run this part on that.");
  }
  const peers = new URL("peers/", import.meta.url);
  if (!existsSync(new URL("node_modules", peers))) {
    execFileSync("npm", ["ci"], { cwd: peers, stdio: ["ignore", 2, 2] });
  }
}

function comparison() {
  installPeers();
  const workloads = compare(repeats);
  if (values.chart) writeFileSync(values.chart, chart(workloads));
}

const parts = {
  bill: () => {
    installPeers();
    return bill();
  },
  compare: comparison,
  scaling,
  costs: () => costs(repeats),
  cache: () => cache(repeats),
  code: () => code(repeats),
  batch,
  growth,
  chat,
};
const unknown = positionals.find((name) => !Object.hasOwn(parts, name));
if (unknown) {
  throw new Error(`There is no part "${unknown}". The parts are ${Object.keys(parts).join(", ")}.`);
}

console.log(`Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0].model}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(parts)) {
  await parts[name]();
}
