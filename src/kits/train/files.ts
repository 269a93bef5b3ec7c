import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { errorInfo } from "../../core/index.js";
import { quote } from "../props.js";
import { type Layout, readCsv } from "./csv.js";
import { fieldsOf } from "./fields.js";
import { readJsonArray, readJsonLines } from "./json.js";
import { firstLayout, HEAD_LINES, layoutNaming, layoutWith } from "./layouts.js";
import { DatasetError, type DatasetRows, type Refuse, type RowOptions, toRows } from "./rows.js";

interface FileOptions<T> extends RowOptions<T> {
  readonly encoding: string;
  readonly columns?: readonly string[];
}

const TABLES = [".csv", ".tsv"];
const JSON_READERS = new Map([
  [".json", readJsonArray],
  [".jsonl", readJsonLines],
  [".ndjson", readJsonLines],
]);

/** Reads a file's rows. `subject` starts an error's message. */
export async function readRows<T>(
  file: string | URL,
  options: FileOptions<T>,
  subject: string,
): Promise<DatasetRows<T>> {
  const ending = extname(file instanceof URL ? file.pathname : file).toLowerCase();
  const endings = options.columns ? TABLES : [...TABLES, ...JSON_READERS.keys()];
  if (!endings.includes(ending)) {
    const reason = options.columns ? ", since it has columns" : "";
    throw new DatasetError(`${subject} must be a file ending in ${endings.join(", ")}${reason}.`);
  }
  const bytes = await readFile(file).catch((cause: unknown) => {
    throw new DatasetError(`${subject} cannot be read: ${errorInfo(cause).message}`, { cause });
  });
  const refuse = refuser(subject);

  // Line ends are made alike inside cells too, or a row's id would depend on who saved the file.
  const text = decode(bytes, options.encoding, refuse).replace(/\r\n?/g, "\n");
  const readJson = JSON_READERS.get(ending);
  if (readJson) return toRows(readJson(text, refuse), options, subject);
  return readTable(text.split("\n"), options, subject);
}

/** A table that is valid as it stands is read as it stands. Only another needs its header found. */
async function readTable<T>(
  lines: readonly string[],
  options: FileOptions<T>,
  subject: string,
): Promise<DatasetRows<T>> {
  const read = (layout: Layout): Promise<DatasetRows<T>> =>
    toRows(readCsv(lines, layout, refuser(subject)), options, subject);
  if (options.columns) return read(layoutWith(options.columns, lines));
  try {
    return await read(firstLayout(lines));
  } catch (error) {
    if (!(error instanceof DatasetError)) throw error;
    const fields = await fieldsOf(options.schema);
    const layout = layoutNaming(fields, lines);
    if (layout) return read(layout);
    if (fields.required.length === 0) throw error;
    throw new DatasetError(
      `${error.message}\nNone of the first ${HEAD_LINES} lines is a header that names ` +
        `${fields.required.map(quote).join(", ")}. If the file has none, give the prop columns.`,
    );
  }
}

function refuser(subject: string): Refuse {
  return (cause, line) => {
    throw new DatasetError(`${subject}${line === undefined ? "" : `, line ${line}`}: ${cause}`);
  };
}

function decode(bytes: Uint8Array, encoding: string, refuse: Refuse): string {
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    // Except as a stream, Node 20 reads windows-1252 as Latin-1, which has no € and no curly quotes.
    return decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    const [readable = ""] = new TextDecoder(encoding).decode(bytes).split("\uFFFD");
    return refuse(
      `this is not ${encoding} text. Save the file as UTF-8, or give its encoding, ` +
        'such as "windows-1252" or "utf-16le".',
      readable.split("\n").length,
    );
  }
}
