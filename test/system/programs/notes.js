// A step notes what it does, and in which process, in a file. One that is gated goes on when the
// test creates the gate's file.
import { appendFileSync, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";

const folder = process.env.FLEET_FOLDER;

export const isOpen = (tag) => existsSync(join(folder, tag));

export function note(tag, what) {
  appendFileSync(join(folder, "notes"), `${JSON.stringify({ tag, what, pid: process.pid })}\n`);
  return what;
}

export const gated = (tag) => async (signal) => {
  note(tag, "gated");
  signal.addEventListener("abort", () => note(tag, "aborted"));
  while (!isOpen(tag)) await delay(20, null, { signal });
  return note(tag, "passed");
};

const { now } = Date;

export function msSinceOpened(tag) {
  const opened = statSync(join(folder, tag), { throwIfNoEntry: false });
  return opened ? Math.max(Math.round(now() - opened.mtimeMs), 0) : 0;
}
