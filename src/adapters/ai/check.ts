import type { LanguageModel } from "ai";
import { quote, UsageError } from "../../core/data/errors.js";
import { checkDuration } from "../../core/data/limits.js";
import { isPlainObject } from "../../core/data/value.js";
import { findBatchProblem } from "./batch/problem.js";
import type { GenerateOptions } from "./types.js";

/** A model call that has all it needs. */
export interface Call extends GenerateOptions<unknown> {
  model: LanguageModel;
}

const STEP_OPTIONS = ["final", "cache", "maxAgeMs"];

/** Gives the call if it can be made, and otherwise throws a `UsageError` that names step `id`. */
export function checkCall(id: string, options: GenerateOptions<unknown>): Call {
  const problem = findProblem(options);
  if (problem !== undefined) throw new UsageError(`Step ${quote(id)} ${problem}`);
  if (options.approvalTimeoutMs !== undefined) {
    checkDuration(options.approvalTimeoutMs, `The approvalTimeoutMs of step ${quote(id)}`);
  }
  return options as Call;
}

function findProblem(options: GenerateOptions<unknown>): string | undefined {
  const { model, prompt, output, tools, headers, sample } = options;
  if (!model) {
    return "has no model. Give it one, or put it inside an <Agent model={...}>. For a hook, that goes around its component.";
  }
  if (typeof model !== "string" && typeof model.doGenerate !== "function") {
    return `needs a language model, such as openai("model-id"), but got ${quote(model)}.`;
  }
  if (!(typeof prompt === "string" || Array.isArray(prompt)) || prompt.length === 0) {
    return `has no prompt: it got ${quote(prompt)}. Set prompt to a non-empty string or array of messages.`;
  }
  // An agent would drop it without a word.
  if ((options as { system?: unknown }).system !== undefined) {
    return "has a system setting, which an agent ignores. Call it instructions.";
  }
  const misplaced = STEP_OPTIONS.find((name) => isBooleanOrNumber(Reflect.get(options, name)));
  if (misplaced) {
    return `has ${misplaced} among its model's settings, where it means nothing. Make it an option of the step.`;
  }
  if (sample !== undefined && typeof sample !== "string" && !Number.isFinite(sample)) {
    return `needs a string or a number as its sample, but got ${quote(sample)}.`;
  }
  if (output != null && typeof output.parseCompleteOutput !== "function") {
    return 'has an output that is not one of the AI SDK\'s. Use Output.object({ schema }) from "ai".';
  }
  if (tools != null && !areTools(tools)) {
    return "needs its tools by name, as in { search: tool({ ... }) }.";
  }
  // The error of fetch would quote the value, which may be a secret, and errors are saved.
  const header = headers && Object.entries(headers).find(([, value]) => !isHeaderValue(value));
  if (header) return `has a character that HTTP forbids in its header ${quote(header[0])}.`;
  return findBatchProblem(options);
}

function isBooleanOrNumber(value: unknown): boolean {
  return typeof value === "boolean" || typeof value === "number";
}

function areTools(tools: unknown): boolean {
  return (
    isPlainObject(tools) &&
    Object.values(tools).every((tool) => tool === undefined || (typeof tool === "object" && tool))
  );
}

function isHeaderValue(value: unknown): boolean {
  return typeof value !== "string" || !/[\0\r\n]/.test(value.trim());
}
