import type { Tool } from "ai";
import type { Json } from "../../core/data/value.js";
import type { Sdk } from "./sdk.js";
import type { AgentSettings } from "./types.js";

const converted = new WeakMap<object, Promise<Json>>();

/** The JSON Schema of a tool's input. Converting is slow, so it is done once for a schema object. */
export async function inputSchemaOf(sdk: Sdk, tool: Tool): Promise<Json> {
  const owner = (tool.inputSchema as object | undefined) ?? tool;
  let schema = converted.get(owner);
  if (schema === undefined) {
    schema = Promise.resolve(sdk.asSchema(tool.inputSchema).jsonSchema as Json);
    converted.set(owner, schema);
  }
  return schema;
}

/** The tools by name, without those that are switched off with undefined. */
export function toolsOf(tools: AgentSettings["tools"]): [string, Tool][] {
  if (!tools) return [];
  return Object.entries(tools).filter((entry): entry is [string, Tool] => entry[1] !== undefined);
}
