// Finds a model in the catalogue of @pydantic/genai-prices, more strictly than that does itself.
import type { MatchLogic, PriceCalculation, PriceOptions } from "@pydantic/genai-prices";
import { catalogue } from "./load.cjs";

/** The catalogue's ids for the providers that the AI SDK or its gateway calls otherwise. */
const PROVIDER_IDS = new Map([
  ["amazon-bedrock", "aws"],
  ["bedrock", "aws"],
  ["googleVertex", "google"],
  ["togetherai", "together"],
  ["vertex", "google"],
  ["xai", "x-ai"],
]);

/** A model of the catalogue. It gives the entry that holds at some time, or in some tier. */
export type Listing = (when?: Pick<PriceOptions, "timestamp" | "priceContext">) => PriceCalculation;

/** Looks up a name such as `openai/gpt-5.4-mini`. If the server is known, it decides the provider. */
export function findListing(name: string, host: string | undefined): Listing | undefined {
  const [prefix = "", ...rest] = name.replace(/^gateway\//, "").split("/");
  const providerId = host === undefined ? providerNamed(prefix) : providerAt(host);
  if (providerId === undefined) return undefined;
  // A model that was given as a string has no provider before its id, which may hold a slash.
  const ids = host === undefined ? [rest.join("/")] : [rest.join("/"), name];
  for (const id of ids) {
    const entry = (when = {}): PriceCalculation | null =>
      catalogue().calcPrice({}, id, { ...when, providerId });
    const model = entry()?.model;
    if (model && isNamedBy({ or: [{ equals: model.id }, model.match] }, id.toLowerCase())) {
      return entry as Listing;
    }
  }
  return undefined;
}

/** The catalogue would take "my-openai-proxy" for OpenAI. */
function providerNamed(name: string): string | undefined {
  const providerId = PROVIDER_IDS.get(name) ?? name;
  return catalogue().findProvider({ providerId })?.id === providerId ? providerId : undefined;
}

function providerAt(host: string): string | undefined {
  return catalogue().findProvider({ providerApiUrl: `https://${host}/` })?.id;
}

/**
 * Many of the catalogue's rules match by prefix, and would give a new "-pro" model the price of its
 * plain namesake. So a rule counts only if it spells the id out, give or take a release.
 */
function isNamedBy(rule: MatchLogic, id: string): boolean {
  if ("or" in rule) return rule.or.some((each) => isNamedBy(each, id));
  if ("and" in rule) return rule.and.some((each) => isNamedBy(each, id));
  if ("regex" in rule) return new RegExp(rule.regex).exec(id)?.[0] === id;
  return Object.values(rule).some((text) => stem(text) === stem(id));
}

/** A date, a revision or a channel, as in `-20250929`, `-v1:0`, `-001` and `-preview-05-20`. */
const RELEASE = /([-@](\d{8}|\d{4}-\d\d-\d\d|\d\d-(\d\d|\d{4})|0\d\d|v\d:\d|latest|preview))+$/;

function stem(id: string): string {
  const base = /^ft:[^:]+/.exec(id)?.[0] ?? id;
  return base.toLowerCase().replace(RELEASE, "").replaceAll(".", "-");
}
