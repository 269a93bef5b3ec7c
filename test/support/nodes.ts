import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "vitest";

/** The program of another Node than the one that runs the tests. */
export function otherNode(major: 22 | 24) {
  const folder = process.env[`JUNE_NODE_${major}`];
  if (!folder) throw new Error(`These tests need Node ${major}: see scripts/with-node.sh.`);
  const node = join(folder, "node");
  expect(execFileSync(node, ["--version"], { encoding: "utf8" })).toMatch(RegExp(`^v${major}\\.`));
  return node;
}
