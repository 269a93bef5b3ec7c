// What must grow no faster than its input, and what must be refused at once, each at two sizes.
import { measure, show, table, within, withFile } from "./harness.js";

const subject = "subjects/growing";
const MB = 1024 * 1024;

export function growth() {
  const row = table("Growth", ["what", "usual", "ten times that", "ratio"]);
  function compare(what, sizes, figureOf, digits = 1) {
    const [usual, large] = sizes.map(figureOf);
    row(what, show(usual, digits), show(large, digits), within(large / usual, 12, 1));
  }

  const chats = [100, 1000].map((steps) =>
    withFile((file) => {
      measure({ subject, workload: "chat", steps, file, gate: "built" });
      return measure({
        subject,
        workload: "oneMoreTurn",
        steps,
        file,
        gate: "built",
        probe: "size",
      });
    }),
  );
  compare("a chat of 100 turns: MB stored", chats, (it) => it.fileBytes / MB, 2);
  compare("one more turn of it: CPU ms", chats, (it) => it.cpuMs, 0);
  const loop = (steps) => measure({ subject, workload: "checkpointed", steps, gate: "built" });
  compare(
    "a checkpointed loop of 20 turns: MB written",
    [20, 200],
    (it) => loop(it).writtenBytes / MB,
  );

  const refusal = table("Refusals, under a heap of 1 GB", [
    "what",
    "usual",
    "ms",
    "ten times that",
    "ms",
  ]);
  for (const [what, workload, usual] of [
    ["a result that is a string, MB", "longString", 500],
    ["a result of bytes, MB", "manyBytes", 400],
    ["rows that share an object of 1 MB", "sharedRows", 2000],
    ["a snapshot's depth", "deepSnapshot", 100_000],
    ["an effect that sets state for ever", "endlessEffect", 1],
  ]) {
    // No string is ten times as long, and an endless effect has no size.
    const sizes = ["longString", "endlessEffect"].includes(workload)
      ? [usual]
      : [usual, usual * 10];
    const flags = ["--max-old-space-size=1024"];
    const ms = (steps) => measure({ subject, workload, steps, flags, gate: "built" }).wallMs;
    refusal(what, ...sizes.flatMap((size) => [show(size), within(ms(size), 1000)]));
  }
}
