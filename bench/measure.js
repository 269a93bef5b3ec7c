// One measurement, in a process of its own. It takes its request as JSON, and prints its figures.
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as delay } from "node:timers/promises";
import { createJob } from "./job.js";

const request = JSON.parse(process.argv[2]);
const subject = await import(new URL(`${request.subject}.js`, import.meta.url).href);
const job = createJob(request);
const figures = {};

if (request.snapshot && request.resumed) {
  job.options.snapshot = JSON.parse(readFileSync(request.snapshot, "utf8"));
}

if (request.probe === "heap") {
  // Taken while the run waits at its gate: every step has finished, and nothing has been let go of.
  const heap = () => (globalThis.gc(), process.memoryUsage().heapUsed);
  const before = heap();
  job.options.onApproval = () => ((figures.heapBytes = heap() - before), { approved: true });
}
const stalls = monitorEventLoopDelay({ resolution: 5 });
if (request.probe === "stall") {
  // From the first step to the run's end, since a large tree's first mount is one synchronous render.
  job.options.onEvent = ({ type }) => {
    if (type === "step.finished" || type === "step.reused") stalls.enable();
  };
}

// V8 goes on collecting and compiling for the imports after they have ended.
if (!request.cold) {
  globalThis.gc();
  await delay(200);
}

const cpuBefore = process.cpuUsage();
const began = performance.now();
const total = await subject[request.workload](job);
const wallMs = performance.now() - began;
const cpu = process.cpuUsage(cpuBefore);
const whole = process.cpuUsage();
const callsLeft = request.gate === "last item" ? 1 : 0;
if (request.workload === "resume" || !request.gate) {
  job.check(total, request.resumed ? callsLeft : request.steps);
}
await delay(10);
stalls.disable();

if (request.snapshot) writeFileSync(request.snapshot, JSON.stringify(job.outcome.snapshot));
if (request.probe === "size") figures.fileBytes = (await job.close(), statSync(request.file).size);

console.log(
  JSON.stringify({
    cpuMs: (cpu.user + cpu.system) / 1000,
    processCpuMs: (whole.user + whole.system) / 1000,
    wallMs,
    processWallMs: began + wallMs,
    peakMb: process.resourceUsage().maxRSS / 1024,
    stallMs: stalls.max / 1e6,
    ...figures,
    ...job.figures,
  }),
);
process.exit();
