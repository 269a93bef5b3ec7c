import { digest, type Key, keyFromParts } from "../../core/data/key.js";
import { canonical } from "./canonical.js";
import type { Call } from "./check.js";
import { digestOfPrompt } from "./prompt-digest.js";
import { toolsOf } from "./schema.js";
import { describeTool, type ToolDescription } from "./tool-description.js";

/** Settings that say how a call is made, not what it asks. Functions are skipped wherever they are. */
const UNKEYED = new Set([
  "abortSignal",
  "approvalTimeoutMs",
  "batch",
  "checkpoint",
  "experimental_include",
  "experimental_telemetry",
  "experimental_toolApprovalSecret",
  "include",
  "maxRetries",
  "stopWhen",
  "stream",
  "telemetry",
  "timeout",
  "toolApproval",
  "toolCallConcurrency",
]);

const KEYED_APART = new Set(["prompt", "model", "tools", "output", "sample"]);

type Parts = Record<string, string>;

/** The cache key of a model call. Only tools and an output, whose schemas must resolve, make it wait. */
export function keyOfCall(id: string, call: Call): Key | Promise<Key> {
  const { prompt, model, output } = call;
  const named = typeof model === "string" ? [model] : [model.provider, model.modelId];
  const parts: Parts = {
    prompt: digestOfPrompt(prompt),
    model: digestOfSetting(canonical(named)),
  };
  for (const name of Object.keys(call) as (keyof Call)[]) {
    const text = UNKEYED.has(name) || KEYED_APART.has(name) ? undefined : canonical(call[name]);
    // An object that is empty, or holds only functions, asks for nothing.
    if (text !== undefined && text !== "{}") parts[name] = digestOfSetting(text);
  }
  const target = typeof model === "string" ? targetOfAlias(model) : undefined;
  const refined: Parts = target ? { model: digestOfSetting(canonical(target)) } : {};
  if (call.sample !== undefined) refined.sample = digestOfSetting(canonical(call.sample));
  const tools = toolsOf(call.tools);
  const mayBeRefined = tools.length > 0 || typeof model === "string" || "sample" in refined;
  const toKey = (): Key => refinedKey(parts, mayBeRefined ? refined : undefined);
  if (tools.length === 0 && !output) return toKey();

  const described = Promise.all(tools.map(([name, tool]) => describeTool(id, call, name, tool)));
  return Promise.all([described, output?.responseFormat]).then(([asked, format]) => {
    if (asked.length > 0) parts.tools = digestOfTools(asked, ({ stated }) => stated);
    if (asked.some(({ implied }) => implied)) {
      refined.tools = digestOfTools(asked, ({ stated, implied }) => ({ ...stated, ...implied }));
    }
    if (output) parts.output = digestOfSetting(canonical([output.name, format]));
    return toKey();
  });
}

/** `parts` are as June 0.1 made them, and `refined` replaces those in which it saw too little. */
function refinedKey(parts: Parts, refined: Parts | undefined): Key {
  const all = refined ? { ...parts, ...refined } : parts;
  const { cacheKey } = keyFromParts("step", all);
  const isSame = Object.keys(refined ?? {}).length === 0;
  const formerCacheKey = refined && (isSame ? cacheKey : keyFromParts("step", parts).cacheKey);
  return { cacheKey, parts: all, request: cacheKey, formerCacheKey };
}

/** The provider and id of the model that a string stands for, unless that is the gateway's by that id. */
function targetOfAlias(alias: string): string[] | undefined {
  try {
    const model = globalThis.AI_SDK_DEFAULT_PROVIDER?.languageModel(alias);
    if (!model || (model.provider === "gateway" && model.modelId === alias)) return undefined;
    return [model.provider, model.modelId];
  } catch {
    // The call will fail with this error, as a step that can be caught and retried.
    return undefined;
  }
}

function digestOfTools(tools: ToolDescription[], view: (tool: ToolDescription) => object): string {
  return digestOfSetting(canonical(Object.fromEntries(tools.map((it) => [it.name, view(it)]))));
}

/** The steps of a run mostly differ in their prompts alone, and share long instructions and tools. */
const known = new Map<string, string>();
const MAX_KNOWN = 64;
const MAX_KNOWN_LENGTH = 100_000;

function digestOfSetting(text = ""): string {
  if (text.length > MAX_KNOWN_LENGTH) return digest(text);
  const found = known.get(text);
  if (found !== undefined) return found;
  if (known.size >= MAX_KNOWN) known.clear();
  const made = digest(text);
  known.set(text, made);
  return made;
}
