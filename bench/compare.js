// June beside its peers and the floor, on SQLite.
import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { dirname } from "node:path";
import { measure, medianBy, newFile, show, table, within, withFile } from "./harness.js";

const STEPS = 10_000;
const SUBJECTS = {
  "June, workflow()": "subjects/june-workflow",
  "June, React": "subjects/june-react",
  LangGraph: "peers/langgraph",
  Mastra: "peers/mastra",
  "plain async": "subjects/plain",
};

const perStep = (workload) => (subject, file) => measure({ subject, workload, file, steps: STEPS });

/** The fan-out is run up to its gate once, and each round resumes a copy of its files. */
function resumeAt(gate) {
  const request = { steps: STEPS, gate };
  const parked = new Map();
  return (subject, file) => {
    if (!parked.has(subject)) {
      parked.set(subject, newFile());
      measure({ ...request, subject, workload: "fanOut", file: parked.get(subject) });
    }
    cpSync(dirname(parked.get(subject)), dirname(file), { recursive: true });
    // Or the first commit would pay for writing the whole copy to disk.
    execFileSync("sync");
    return measure({ ...request, subject, workload: "resume", file, resumed: true });
  };
}

/**
 * `limits` is the most CPU that June may use, as a share of the faster peer's. Short workloads
 * are the noisiest, so those with a limit get more rounds.
 */
const WORKLOADS = [
  {
    name: "fan-out",
    take: perStep("fanOut"),
    limits: { "June, workflow()": 0.36, "June, React": 0.95 },
  },
  {
    name: "chain",
    take: perStep("chain"),
    limits: { "June, workflow()": 0.75, "June, React": 1.5 },
  },
  {
    name: "resume within a fan-out",
    take: resumeAt("last item"),
    isShort: true,
    limits: { "June, workflow()": 0.9, "June, React": 2 },
  },
  { name: "resume after a fan-out", take: resumeAt("end"), limits: {} },
  {
    name: "cold start",
    take(subject, file) {
      const figures = measure({ subject, workload: "chain", file, steps: 1, cold: true });
      return { ...figures, cpuMs: figures.processCpuMs, wallMs: figures.processWallMs };
    },
    isShort: true,
    limits: { "June, React": 0.6 },
  },
];

/** Prints the table, and gives the CPU times for the chart. */
export function compare(repeats) {
  const row = table("Beside the peers", [
    "workload",
    "library",
    "CPU ms",
    "wall ms",
    "peak MB",
    "CPU / faster peer",
  ]);
  return WORKLOADS.map((workload) => {
    const { name, limits, isShort } = workload;
    // The subjects take turns, so that a slow minute of the machine falls on all of them.
    const rounds = Array.from({ length: isShort ? 3 * repeats : repeats }, () =>
      Object.values(SUBJECTS).map((subject) => withFile((file) => workload.take(subject, file))),
    );
    const medians = Object.keys(SUBJECTS).map((label, at) => ({
      label,
      ...medianBy(
        rounds.map((round) => round[at]),
        "cpuMs",
      ),
    }));
    const peerMs = Math.min(
      ...medians
        .filter(({ label }) => SUBJECTS[label].startsWith("peers"))
        .map(({ cpuMs }) => cpuMs),
    );
    for (const { label, cpuMs, wallMs, peakMb } of medians) {
      row(
        name,
        label,
        show(cpuMs),
        show(wallMs),
        show(peakMb),
        within(cpuMs / peerMs, limits[label] ?? Infinity, 2),
      );
    }
    return { name, bars: medians };
  });
}
