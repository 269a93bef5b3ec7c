import type * as ai from "ai";
import { quote } from "../../core/data/errors.js";
import { loadPeers } from "../../core/data/peers.js";

/** The AI SDK, version 6 or 7. */
export type Sdk = typeof ai;

/** A model in the installed SDK's own format, to which it converts older ones. */
export type Model = ReturnType<Sdk["wrapLanguageModel"]>;
export type ModelParams = Parameters<Model["doGenerate"]>[0];
export type ModelResponse = Awaited<ReturnType<Model["doGenerate"]>>;
export type StreamPart =
  Awaited<ReturnType<Model["doStream"]>>["stream"] extends ReadableStream<infer Part>
    ? Part
    : never;

let loading: Promise<Sdk> | undefined;
let loaded: Sdk | undefined;

/** Loads the SDK on first need, so that a workflow without models neither needs it nor waits. */
export async function loadSdk(id: string): Promise<Sdk> {
  return (loaded ??= await loadPeers(`The model call of step ${quote(id)}`, "ai zod", importSdk));
}

async function importSdk(): Promise<Sdk> {
  // Bundlers let a package be missing only if its import is inside a `try`.
  try {
    return await (loading ??= import("ai"));
  } catch (error) {
    loading = undefined;
    throw error;
  }
}

/** Whether this is version 7 or later. The SDK doesn't export its version. */
export function hasToolApproval(sdk: Sdk): boolean {
  return "registerTelemetry" in sdk;
}

/** Does what the SDK does to a model before calling it: looks up an id, converts an old format. */
export function resolveModel(sdk: Sdk, given: ai.LanguageModel): Model {
  const provider = globalThis.AI_SDK_DEFAULT_PROVIDER ?? sdk.gateway;
  const model = typeof given === "string" ? provider.languageModel(given) : given;
  // The conversion is only exported as a part of wrapping a provider.
  const single = { specificationVersion: model.specificationVersion, languageModel: () => model };
  return sdk
    .wrapProvider({ provider: single as unknown as typeof provider, languageModelMiddleware: [] })
    .languageModel(model.modelId);
}
