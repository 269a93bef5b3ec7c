import type { ModelRequest } from "../ports/meter.js";

/** A name such as `openai/gpt-5.4-mini`, the same whichever of the provider's APIs is called. */
export function modelName({ provider, model }: Pick<ModelRequest, "provider" | "model">): string {
  return provider ? `${provider.split(".")[0]}/${model}` : model;
}

/** The entry for a model: under its full name or, failing that, without the provider. */
export function entryFor<T>(table: ReadonlyMap<string, T>, model: string): T | undefined {
  if (table.size === 0) return undefined;
  const slash = model.indexOf("/");
  return table.get(model) ?? (slash < 0 ? undefined : entryFor(table, model.slice(slash + 1)));
}
