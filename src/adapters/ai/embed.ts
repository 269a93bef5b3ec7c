import type { EmbeddingModel, embedMany } from "ai";
import { quote, UsageError } from "../../core/data/errors.js";
import { checkFields } from "../../core/data/fields.js";
import { digest, type Key, keyFromParts } from "../../core/data/key.js";
import type { OwnAttempt } from "../../core/ports/driver.js";
import type { Work } from "../../core/ports/work.js";
import { hostOf } from "./billing-terms.js";
import { canonical } from "./canonical.js";
import { embeddingChannel, resolveEmbeddingModel } from "./embedding-channel.js";
import { estimateText } from "./estimate.js";
import { loadSdk } from "./sdk.js";

type SdkOptions = Parameters<typeof embedMany>[0];

/** One text to embed. */
export interface EmbedOptions extends Pick<
  SdkOptions,
  "providerOptions" | "headers" | "maxRetries"
> {
  /** An embedding model, such as `openai.embedding("text-embedding-3-small")`. */
  model: EmbeddingModel;
  value: string;
}

/** What an embedding step gives. */
export interface EmbedResult {
  readonly embedding: Float32Array;
}

const FIELDS = ["model", "value", "providerOptions", "headers", "maxRetries"];

const encoder = new TextEncoder();

/**
 * An embedding, as work for `useStep` or `ctx.step`. Steps that are ready together share requests,
 * and each keeps its own key and result.
 */
export function embed(options: EmbedOptions): Work<EmbedResult> {
  checkFields(options, "The argument of embed", FIELDS);
  const { model, value } = options;
  return {
    kind: "embedding",
    key: (id) => keyOfEmbedding(id, options),
    async execute(attempt: OwnAttempt) {
      const sdk = await loadSdk(attempt.id);
      const channel = await embeddingChannel(
        sdk,
        attempt,
        resolveEmbeddingModel(sdk, model),
        options,
      );
      return {
        embedding: await attempt.sendTogether(channel, value, encoder.encode(value).length),
      };
    },
    correct(given) {
      const { embedding } = Object(given) as { embedding?: unknown };
      if (Array.isArray(embedding) && embedding.every(Number.isFinite)) {
        return { embedding: Float32Array.from(embedding) };
      }
      throw new UsageError('An embedding step gives { "embedding": [numbers] }.');
    },
    firstRequest: () => ({
      ...(typeof model === "string"
        ? { model }
        : { provider: model.provider, model: model.modelId }),
      inputTokens: () => estimateText(value),
      maxOutputTokens: 0,
      terms: { host: hostOf(model) },
    }),
    describe: () => ({ model: nameOf(model).join("/"), prompt: value }),
    reuseOptions: { cache: true },
  };
}

function keyOfEmbedding(id: string, options: EmbedOptions): Key {
  const { model, value, providerOptions, headers } = options;
  if (typeof model !== "string" && typeof model?.doEmbed !== "function") {
    throw new UsageError(
      `Step ${quote(id)} needs an embedding model, such as openai.embedding("model-id"), but got ${quote(model)}.`,
    );
  }
  if (typeof value !== "string" || value === "") {
    throw new UsageError(
      `Step ${quote(id)} has nothing to embed: it got ${quote(value)}. Set value to a non-empty string, with one step for each.`,
    );
  }
  const settings = Object.entries({ model: nameOf(model), value, providerOptions, headers })
    .map(([name, setting]) => [name, canonical(setting) ?? "{}"] as const)
    .filter(([, text]) => text !== "{}");
  const key = keyFromParts(
    "embed",
    Object.fromEntries(settings.map(([name, text]) => [name, digest(text)])),
  );
  return { ...key, request: key.cacheKey };
}

/** An id stands for whichever model the default provider gives for it. */
function nameOf(given: EmbeddingModel): string[] {
  const model =
    typeof given === "string" ? globalThis.AI_SDK_DEFAULT_PROVIDER?.embeddingModel(given) : given;
  return model ? [model.provider, model.modelId] : ["gateway", given as string];
}
