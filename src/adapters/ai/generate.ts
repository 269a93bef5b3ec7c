import { quote, StepTimeoutError, UsageError } from "../../core/data/errors.js";
import { isPlainObject, type Json } from "../../core/data/value.js";
import type { OwnAttempt } from "../../core/ports/driver.js";
import type { Defaults, Work } from "../../core/ports/work.js";
import { batchService } from "./batch/service.js";
import { checkCall } from "./check.js";
import { correct } from "./correct.js";
import { bytesOf, toJson } from "./data.js";
import { executeCall } from "./execute.js";
import { firstRequest } from "./first-request.js";
import { Journal } from "./journal.js";
import { keyOfCall } from "./key.js";
import { isOutage } from "./outage.js";
import { reparse } from "./reparse.js";
import { toolsOf } from "./schema.js";
import type { GenerateOptions, GenerateResult, ToolCall } from "./types.js";

/**
 * A model call, as work for `useStep` or `ctx.step`: the AI SDK's agent loop, with tools,
 * structured output and streaming. Its cache key is derived from what it asks.
 */
export function generate<T = string>(options: GenerateOptions<T>): Work<GenerateResult<T>> {
  if (typeof options !== "object" || options === null) {
    throw new UsageError(`generate takes { model, prompt }, but got ${quote(options)}.`);
  }
  const { output } = options;
  return {
    kind: "model",
    key: (id) => keyOfCall(id, checkCall(id, options)),
    execute(attempt: OwnAttempt) {
      const call = checkCall(attempt.id, options);
      return executeCall<T>(attempt.isInTrial ? { ...call, batch: undefined } : call, attempt);
    },
    inherit: (defaults) => generate(withDefaults(options, defaults)),
    describe: () => describe(options),
    reuseOptions: { cache: isToldByKey(options) },
    codeRun: () => toolCode(options),
    reparse: output ? (saved, from) => reparse(output, saved, from) : undefined,
    correct: (given, saved) => correct(output, given, saved),
    firstRequest: (id) => firstRequest(id, checkCall(id, options)),
    batchService: () => (options.batch ? batchService(options.batch, options.headers) : undefined),
    isPassing,
    toolsRun,
  };
}

/** Tools, and functions that may change the request, put things into a reply that no key has. */
function isToldByKey({ tools, prepareCall, prepareStep }: GenerateOptions<unknown>): boolean {
  return toolsOf(tools).length === 0 && !prepareCall && !prepareStep;
}

function toolCode({ tools }: GenerateOptions<unknown>): unknown[] {
  const byName = toolsOf(tools).toSorted(([a], [b]) => (a < b ? -1 : 1));
  return byName.flatMap(([, tool]) => [tool.execute, tool.toModelOutput, tool.inputSchema]);
}

/** After any other error the saved turns may be the cause, and going on would only meet it again. */
function isPassing(error: unknown): boolean {
  // For some of its timeouts, AI SDK 6 aborts the request with no reason.
  const isSdkTimeout = error instanceof DOMException && /^(Timeout|Abort)Error$/.test(error.name);
  return isSdkTimeout || error instanceof StepTimeoutError || isOutage(error);
}

/** Another kind of work may have had this id before. */
function toolsRun({ result, state }: { result?: unknown; state?: unknown }): string[] {
  const { toolCalls } = Object(result) as Partial<GenerateResult>;
  const finished = Array.isArray(toolCalls) ? (toolCalls as ToolCall[]) : [];
  const unfinished = isPlainObject(state) && "replies" in state ? new Journal(state).toolsRun : [];
  const names = finished.filter(({ denied }) => !denied).map(({ toolName }) => toolName);
  return [...new Set([...names, ...unfinished])];
}

export function withDefaults<T extends object>(options: T, defaults: Defaults = {}): T {
  const merged = { ...defaults, ...options } as Record<string, unknown>;
  for (const name in defaults) if (merged[name] === undefined) merged[name] = defaults[name];
  // Each trial of an evaluation needs all of a call's own samples anew.
  const samples = [defaults.sample, (options as Defaults).sample];
  if (!samples.includes(undefined)) merged.sample = JSON.stringify(samples);
  return merged as T;
}

function describe({ model, instructions, prompt }: GenerateOptions<unknown>): Json {
  return toJson({
    model: typeof model === "object" && model ? `${model.provider}/${model.modelId}` : model,
    instructions: readable(instructions),
    prompt: readable(prompt),
  });
}

const FILE_PARTS = /^(image|file|media|reasoning-file)(-|$)/;

/** Messages without their files, whose URLs may be signed, and without provider options. */
function readable(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(readable);
  if (!isPlainObject(value)) return bytesOf(value) ? "[binary]" : value;
  const { type, mediaType, filename } = value;
  if (typeof type === "string" && FILE_PARTS.test(type)) return { type, mediaType, filename };
  const { providerOptions: _, ...shown } = value;
  return Object.fromEntries(Object.entries(shown).map(([name, it]) => [name, readable(it)]));
}
