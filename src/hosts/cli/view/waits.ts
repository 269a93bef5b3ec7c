import { type BatchProgress, isApproval, type Wait } from "../../../core/data/wait.js";
import { commandLine, flagWords } from "../command.js";
import { type StoreFlag, storeWords } from "../store.js";
import { count, indent, moment, oneLine, safe, showJson } from "./text.js";

/** What a wait is for, in full: nobody should approve what they cannot see. */
export function describeWait(wait: Wait): string {
  const step = oneLine(wait.stepId);
  const until = wait.wakeAt === undefined ? "" : ` until ${moment(wait.wakeAt)}`;
  switch (wait.kind) {
    case "sleep":
      return wait.batch ? describeBatch(wait.batch) : `${step} sleeps${until}`;
    case "batch":
      return `${step} waits for a batch`;
    case "child":
      return `${step} waits for a child run${until}`;
    case "receive":
      return `${step} waits for a value${until}`;
    case "approval":
      return `${step} waits for approval${until}:\n${indent(typeof wait.request === "string" ? safe(wait.request) : showJson(wait.request))}`;
    case "tool":
      return `${step} waits for approval to call ${oneLine(wait.toolName ?? "")}${until}:\n${indent(showJson(wait.input))}`;
  }
}

function describeBatch({ provider, id, requests, done }: BatchProgress): string {
  const size = count(requests, "request");
  if (id === undefined) {
    return oneLine(
      `A batch of ${size} may have reached ${provider}. That shows when its batches of this size end.`,
    );
  }
  return oneLine(`Batch ${id} at ${provider}: ${count(done)} of ${size} done`);
}

/** A wait, and the commands that answer it. */
export function explainWait(wait: Wait, runId: string, flags: StoreFlag): string {
  const options = [...flagWords({ token: wait.token }), ...storeWords(flags)];
  const line = (verb: string, ...rest: string[]): string =>
    `  ${oneLine(commandLine(verb, runId, wait.id, ...rest, ...options))}`;
  const answers = isApproval(wait) ? [line("approve"), line("deny")] : [];
  if (wait.kind === "receive") answers.push(line("send", "<json>"));
  return [describeWait(wait), ...answers].join("\n");
}
