import type { ReactNode } from "react";
import type { RenderContext } from "../../index.js";
import { useAgentKey } from "../agent.js";
import { Procedure, type ProcedureProps } from "../procedure.js";
import { isCount, isText, propChecker, quote } from "../props.js";
import { readRows } from "./files.js";
import { toRows, type RowOptions, type DatasetRows } from "./rows.js";
import { synthesize, type Generation } from "./synthesize.js";

/** The props of {@link Dataset}. Give one of `rows`, `file` and `generate`. */
export interface DatasetProps<T> extends ProcedureProps<DatasetRows<T>>, RowOptions<T> {
  readonly rows?: readonly unknown[];
  /** A `.csv`, `.tsv`, `.json`, `.jsonl` or `.ndjson` file. It is read again on every resume. */
  readonly file?: string | URL;
  /** The file's encoding, by default `"utf-8"`. */
  readonly encoding?: string;
  /** The names of the columns, in order, for a `.csv` or `.tsv` file that has no header. */
  readonly columns?: readonly string[];
  readonly generate?: Generation;
}

/** Validates rows, drops the repeats, and gives each an id and a split that come from its content. */
export function Dataset<T>(props: DatasetProps<T>): ReactNode {
  const { id, schema, rows, file, encoding = "utf-8", columns, generate, splits, children } = props;
  const agent = useAgentKey();
  const subject = `<Dataset> ${quote(id)}${file === undefined ? "" : ` (${quote(String(file))})`}`;
  const need = propChecker(subject);
  const sources = [rows, file, generate].filter((source) => source !== undefined).length;
  need(sources === 1, "the number of sources (rows, file, generate)", sources, "one");
  need("~standard" in Object(schema), "schema", schema, "a Standard Schema, such as zod's");
  need(rows === undefined || Array.isArray(rows), "rows", rows, "an array");
  if (columns !== undefined) {
    const areNames = Array.isArray(columns) && columns.length > 0 && columns.every(isText);
    need(areNames && file !== undefined, "columns", columns, "a list of names, beside a file");
  }
  if (generate !== undefined) {
    need(isText(generate.prompt), "generate.prompt", generate.prompt, "text about the rows");
    need(isCount(generate.count, 1), "generate.count", generate.count, "a whole number above 0");
  }

  async function load(ctx: RenderContext): Promise<DatasetRows<T>> {
    if (file !== undefined) return readRows(file, { ...props, encoding }, subject);
    const entries = generate
      ? await synthesize(ctx, generate, props, subject)
      : Array.from(rows ?? [], (value, index) => ({ value, where: `rows[${index}]` }));
    return toRows(entries, props, subject);
  }

  return (
    <Procedure
      id={id}
      inputs={["Dataset", generate && agent, { rows, file, encoding, columns, generate, splits }]}
      run={load}
    >
      {children}
    </Procedure>
  );
}
