// Runs a second of one engine, in a process of its own: it starts a batch at once, and awaits every result.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";

const RUNS = 1000;
const STEPS = 5;

const [subject, location] = process.argv.slice(2);
const [path, name = "engine"] = subject.split("#");
const work = async () => randomBytes(500).toString("hex");
const runOne = await (await import(`./${path}`))[name]({ location, work, steps: STEPS });
const batch = (length) => Promise.all(Array.from({ length }, runOne));

await batch(RUNS / 5);
const [before, began] = [process.cpuUsage(), performance.now()];
assert.deepEqual(await batch(RUNS), Array(RUNS).fill(STEPS * 1000));
const seconds = (performance.now() - began) / 1000;
const { user, system } = process.cpuUsage(before);
process.send({ perSecond: RUNS / seconds, cpuMs: (user + system) / 1000 / RUNS }, () =>
  process.exit(),
);
