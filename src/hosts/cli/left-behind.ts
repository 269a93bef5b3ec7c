import type { Plan } from "../../core/index.js";
import { idsAround } from "./patterns.js";

/** The saved steps that a plan didn't get to, but for those inside a step that it reuses or runs. */
export function leftBehind({ unreached, reused, run }: Plan): string[] {
  const reached = new Set([...reused, ...run.map(({ id }) => id)]);
  return unreached.filter((id) => !idsAround(id).some((outer) => reached.has(outer)));
}
