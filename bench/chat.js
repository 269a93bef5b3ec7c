// What a turn of a long chat costs, on SQLite.
import { measure, newFile, show, table, within } from "./harness.js";

export function chat() {
  const request = { subject: "subjects/chat", workload: "talk", steps: 1000 };
  const { at100, at1000 } = measure({ ...request, file: newFile() });
  const row = table("A turn of a chat, on SQLite", ["", "at 100 turns", "at 1,000", "ratio"]);
  const compare = (name, field, limit, ratioLimit) =>
    row(
      name,
      show(at100[field], 1),
      within(at1000[field], limit, 1),
      within(at1000[field] / at100[field], ratioLimit, 2),
    );
  compare("ms of CPU", "cpuMs", 300, 12);
  compare("kB stored for each turn", "kbPerTurn", Infinity, 1.1);
}
