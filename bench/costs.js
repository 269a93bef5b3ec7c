// Memory, disk, the overhead on a model call, and how long the event loop is ever kept waiting.
import { measure, medianBy, show, table, within, withFile } from "./harness.js";
import { RESULT_BYTES } from "./job.js";

const DRIVERS = [
  ["workflow()", "subjects/june-workflow", 1024],
  ["React", "subjects/june-react", 8192],
];

export function costs(repeats) {
  const row = table("Other costs", ["what", "measured", "limit"]);
  const limited = (what, value, limit, digits) =>
    row(what, within(value, limit, digits), show(limit, digits));

  for (const [driver, subject, heapLimit] of DRIVERS) {
    const steps = 20_000;
    const { heapBytes } = withFile((file) =>
      measure({
        subject,
        workload: "resume",
        gate: "end",
        file,
        steps,
        resultBytes: 8,
        probe: "heap",
      }),
    );
    limited(`heap bytes for a finished step, ${driver}`, heapBytes / steps, heapLimit);
    const { fileBytes } = withFile((file) =>
      measure({ subject, workload: "fanOut", file, steps, probe: "size" }),
    );
    limited(
      `stored bytes for a step beyond its result, ${driver}`,
      fileBytes / steps - RESULT_BYTES,
      300,
    );
    const chain = { subject, workload: "chain", steps, probe: "stall" };
    withFile((snapshot) => {
      for (const [what, resumed] of [
        ["a chain of instant steps", false],
        ["its replay", true],
      ]) {
        const rounds = Array.from({ length: repeats }, () =>
          measure({ ...chain, snapshot, resumed }),
        );
        limited(
          `longest stall in ${what}, ms, ${driver}`,
          medianBy(rounds, "stallMs").stallMs,
          100,
        );
      }
    });
  }

  for (const [what, kind, limit] of [
    ["", "Plain", 300],
    [", with a tool and a schema", "Rich", Infinity],
  ]) {
    const cost = (workload) =>
      measure({ subject: "subjects/model-call", workload, steps: 10_000 }).usPerStep;
    const rounds = Array.from({ length: repeats }, () => {
      const bare = cost(`bare${kind}`);
      return { bare, added: cost(`step${kind}`) - bare };
    });
    const { bare, added } = medianBy(rounds, "added");
    row(
      `µs that a Step adds to the AI SDK's ${show(bare)}${what}`,
      within(added, limit),
      limit === Infinity ? "" : limit,
    );
  }

  const subject = "subjects/long-lived";
  limited(
    "heap bytes left by each of 20,000 runs",
    measure({ subject, workload: "manyRuns", steps: 20_000 }).bytesPerRun,
    100,
  );
  const waiting = (file) =>
    100 * measure({ subject, workload: "waiting", steps: 0, file }).cpuShare;
  limited("CPU of a waiting run, %", waiting(undefined), 0.1, 2);
  limited("the same on SQLite, %", withFile(waiting), 0.1, 2);
}
