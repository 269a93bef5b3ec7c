import { digest } from "../../core/data/key.js";
import { isPlainObject } from "../../core/data/value.js";
import { bytesOf, hasToJson } from "./data.js";

/**
 * One text for all settings that count as equal, and undefined for one that doesn't count at all.
 * Saved keys are digests of it, so it must never change.
 */
export function canonical(root: unknown, withBytes = false): string | undefined {
  const ancestors: unknown[] = [];

  function ofValue(value: unknown): string | undefined {
    if (value === undefined || typeof value === "function") return undefined;
    if (typeof value === "bigint") return `${value}n`;
    if (typeof value === "number" || typeof value === "symbol") return String(value);
    if (typeof value !== "object" || value === null) return JSON.stringify(value);
    if (ancestors.includes(value)) return `Cycle(${ancestors.indexOf(value)})`;
    ancestors.push(value);
    const text = ofObject(value);
    ancestors.pop();
    return text;
  }

  function ofObject(value: object): string | undefined {
    if (Array.isArray(value)) return `[${[...value].map((it) => ofValue(it) ?? "null").join()}]`;
    if (isPlainObject(value)) {
      const members: string[] = [];
      for (const name of Object.keys(value).toSorted()) {
        const text = ofValue(value[name]);
        if (text !== undefined) members.push(`${JSON.stringify(name)}:${text}`);
      }
      return `{${members.join()}}`;
    }
    const bytes = withBytes && bytesOf(value);
    if (bytes) return `Bytes(${digest(bytes, 64)})`;
    if (hasToJson(value)) return ofValue(value.toJSON());
    return `Instance(${JSON.stringify((value.constructor as { name?: string } | undefined)?.name)})`;
  }

  return ofValue(root);
}
