// What a backend indexes a run by. Labels follow from the run, so they change in its own transaction.
import { digest } from "../data/key.js";
import type { Tags } from "../data/tags.js";
import { hasEnded, type Run } from "./runs.js";

const label = (...parts: unknown[]): string => digest(JSON.stringify(parts), 32);

export const labels = {
  tags: (tags: Tags = {}): string[] => Object.entries(tags).map((tag) => label("tag", ...tag)),
  inQueue: (queue: string): string => label("queue", queue),
  unconcluded: (queue: string): string => label("unconcluded", queue),
  /** Of the runs with this key that have not ended. */
  needsKey: ({ queue, key }: Run): string => label("key", queue, key),
  /** Of those among them that have asked for it, or have it. */
  turnAtKey: ({ queue, key }: Run): string => label("turn", queue, key),
};

export function labelsOf(run: Run): string[] {
  const { queue, key, turn, unconcluded } = run;
  const all = labels.tags(run.tags);
  if (queue === undefined) return all;
  all.push(labels.inQueue(queue));
  if (unconcluded) all.push(labels.unconcluded(queue));
  if (key !== undefined && !hasEnded(run.status)) all.push(labels.needsKey(run));
  if (turn !== undefined) all.push(labels.turnAtKey(run));
  return all;
}
