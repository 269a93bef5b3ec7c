import type { ModelMessage, StepResult, TextStreamPart, ToolSet } from "ai";
import type { OwnAttempt } from "../../core/ports/driver.js";
import { Pause } from "../../core/ports/work.js";
import { createAgent } from "./agent.js";
import { awaitingApproval, pauseFor } from "./approvals.js";
import type { Call } from "./check.js";
import { IncompleteReplyError, toStreamError } from "./errors.js";
import { isPaused } from "./finish.js";
import { Loop } from "./loop.js";
import { toResult, TURN_BREAK } from "./result.js";
import { loadSdk } from "./sdk.js";
import { toStepPart } from "./step-parts.js";
import type { GenerateResult } from "./types.js";

type Turn = StepResult<ToolSet>;
type Later<T> = T | PromiseLike<T>;

/** What the results of AI SDK 6 and 7, streamed or not, have in common. */
interface SdkResult {
  readonly steps: Later<Turn[]>;
  readonly output: unknown;
  /** Version 7's name for the new messages. There, `response` has only the last turn's. */
  readonly responseMessages?: Later<ModelMessage[]>;
}

/** Makes one attempt at a model call: runs the agent loop to its end, or to a pause. */
export async function executeCall<T>(
  call: Call,
  attempt: OwnAttempt,
): Promise<GenerateResult<T> | Pause> {
  const loop = new Loop(await loadSdk(attempt.id), attempt, call);
  // An abort or a failure of June's own comes before whatever the SDK made of it.
  const result = await runAgent(loop, call)
    .finally(() => loop.throwIfOver())
    .catch((thrown: unknown) => (thrown instanceof Pause ? thrown : Promise.reject(thrown)));
  if (result instanceof Pause) return result;
  const turns = await result.steps;
  const last = turns.at(-1) as Turn;

  const asked = awaitingApproval(last);
  if (asked.length > 0) return pauseFor(loop, asked, call.approvalTimeoutMs);

  checkAnswered(attempt.id, last, call.output != null);
  const output = call.output ? await result.output : last.text;
  const messages = (await result.responseMessages) ?? last.response.messages;
  return toResult(turns, last, messages, output as T);
}

async function runAgent(loop: Loop, call: Call): Promise<SdkResult> {
  const agent = createAgent(loop, call);
  const prompt = call.prompt as string | ModelMessage[];
  const args = { prompt, abortSignal: loop.attempt.signal };
  if (!call.stream) return agent.generate(args);
  const result = await agent.stream(args);
  await follow(loop, result.fullStream);
  return result;
}

/** Emits a stream's parts and text, so that the deltas add up to the result's, and notes its failures. */
async function follow(loop: Loop, parts: AsyncIterable<TextStreamPart<ToolSet>>): Promise<void> {
  let hasText = false;
  let gap = "";
  let turn = -1;
  for await (const part of parts) {
    if (part.type === "start-step") turn++;
    const stepPart = toStepPart(part, turn, loop.journal);
    if (stepPart) loop.attempt.part?.(stepPart);
    if (part.type === "error") loop.fail(toStreamError(loop.attempt.id, part.error));
    else if (part.type === "abort") loop.fail(loop.signal?.reason ?? timedOut(loop));
    else if (part.type === "start-step" && hasText) gap = TURN_BREAK;
    else if (part.type === "text-delta" && part.text !== "") {
      loop.attempt.delta(gap + part.text);
      hasText = true;
      gap = "";
    }
  }
}

function timedOut({ attempt }: Loop): Error {
  return new IncompleteReplyError(attempt.id, "its stream was stopped. Raise its timeout.");
}

/** The SDK resolves in each of these cases, and a saved non-answer would be reused for ever. */
function checkAnswered(id: string, last: Turn, needsOutput: boolean): void {
  const { finishReason, rawFinishReason, text } = last;
  if (isPaused(rawFinishReason)) {
    throw new IncompleteReplyError(
      id,
      "the loop stopped on a turn that the provider had only paused. Allow more turns in stopWhen.",
    );
  }
  if (!needsOutput || finishReason === "stop") return;
  if (finishReason === "tool-calls") {
    throw new IncompleteReplyError(
      id,
      "the loop stopped on a tool call, before the model gave its output. " +
        "Allow more turns in stopWhen, and give every tool an execute.",
    );
  }
  if (text === "") {
    throw new IncompleteReplyError(id, `the model ended (${finishReason}) before its output.`);
  }
}
