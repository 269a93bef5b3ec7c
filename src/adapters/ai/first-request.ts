import type { ModelRequest } from "../../core/ports/meter.js";
import type { Call } from "./check.js";
import { describeRequest } from "./request.js";
import { inputSchemaOf, toolsOf } from "./schema.js";
import { loadSdk, type ModelParams } from "./sdk.js";

/** A call's first request, as far as it is known without running the SDK or the user's functions. */
export async function firstRequest(id: string, call: Call): Promise<ModelRequest> {
  const { model, instructions, prompt, output, maxOutputTokens, providerOptions, batch } = call;
  const tools = toolsOf(call.tools).map(async ([name, tool]) => ({
    type: "function",
    name,
    description: tool.description,
    inputSchema: await inputSchemaOf(await loadSdk(id), tool),
  }));
  const params = {
    prompt: [instructions ?? [], prompt].flat().map(toMessage),
    tools: await Promise.all(tools),
    responseFormat: await output?.responseFormat,
    maxOutputTokens,
    providerOptions,
  };
  const request = describeRequest(model, params as ModelParams);
  return batch ? { ...request, terms: { ...request.terms, batch: true } } : request;
}

/** A provider gets an image as a file, which is how an estimate knows it. */
function toMessage(message: unknown): object {
  const { content = message } = Object(message) as { content?: unknown };
  if (!Array.isArray(content)) return { content };
  const image = { mediaType: "image", data: "" };
  return {
    content: content.map((part: { type: string }) => (part.type === "image" ? image : part)),
  };
}
