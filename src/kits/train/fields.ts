import type { StandardSchemaV1 } from "@standard-schema/spec";
import { keysOf } from "./rows.js";

/** The names in a row that a schema reads, and those of them that it cannot do without. */
export interface Fields {
  readonly all: readonly string[];
  readonly required: readonly string[];
}

/** A Standard Schema doesn't list its fields, so this watches it validate an empty row. */
export async function fieldsOf(schema: StandardSchemaV1): Promise<Fields> {
  const read = new Set<string>();
  function note(row: object, name: string | symbol): object {
    if (typeof name === "string") read.add(name);
    return row;
  }
  const empty = new Proxy(
    {},
    {
      get: (row, name) => Reflect.get(note(row, name), name),
      has: (row, name) => Reflect.has(note(row, name), name),
    },
  );
  try {
    const { issues = [] } = await schema["~standard"].validate(empty);
    const required = [...new Set(issues.flatMap((issue) => keysOf(issue).slice(0, 1).map(String)))];
    return { all: [...required, ...read], required };
  } catch {
    // The user's own code in a schema need not expect an empty row.
    return { all: [], required: [] };
  }
}
