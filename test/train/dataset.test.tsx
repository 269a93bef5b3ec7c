import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Agent, run } from "june";
import { scriptedModel } from "june/testing";
import { Dataset } from "june/train";
import { afterAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";

const schema = z.object({ text: z.string(), size: z.coerce.number() });
const numbered = (count) =>
  Array.from({ length: count }, (_, size) => ({ text: `row ${size}`, size }));
const load = async (props, options?) =>
  (await run(<Dataset id="d" schema={schema} {...props} />, options)).steps.d;

const folder = mkdtempSync(join(tmpdir(), "june-dataset-"));
afterAll(() => rmSync(folder, { recursive: true }));
function fileOf(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

describe("rows", () => {
  test("ids and splits come from content, so adding or reordering rows moves none", async () => {
    const before = await load({ rows: numbered(500) });
    const after = await load({ rows: numbered(600).toReversed() });
    expect(after.all.slice(100).toReversed()).toEqual(before.all);
    expect(before.train.length + before.validation.length + before.test.length).toBe(500);
    expect(
      [before.validation.length, before.test.length].map((size) => Math.abs(size - 100) < 25),
    ).toEqual([true, true]);
    expect((await load({ rows: numbered(500), splits: { validation: 0.5 } })).test).toEqual(
      before.test,
    );
  });

  test("an id is the start of the SHA-256 of the row's sorted JSON", async () => {
    const { all } = await load({ rows: [{ text: "a", size: 1 }] });
    expect(all[0].id).toBe("37aec4312ec33ef4");
  });

  test("repeats are dropped, as the schema sees them", async () => {
    const rows = [
      { text: "a", size: 1 },
      { size: "1", text: "a", extra: true },
    ];
    expect(await load({ rows })).toMatchObject({ all: [{ data: rows[0] }], duplicates: 1 });
  });

  test("identity keeps a corrected row's id, and refuses two versions of a row", async () => {
    const identity = ({ text }) => text;
    const [wrong, right] = [1, 2].map((size) => ({ text: "a", size }));
    expect((await load({ rows: [wrong], identity })).all[0].id).toBe(
      (await load({ rows: [right], identity })).all[0].id,
    );
    await expect(load({ rows: [wrong, right], identity })).rejects.toThrow(
      "rows[1]: has the identity of rows[0]",
    );
  });

  test.each([
    [{}, "the number of sources"],
    [{ rows: [] }, '<Dataset> "d" has no rows'],
    [{ rows: numbered(1), schema: {} }, "a Standard Schema"],
    [{ rows: numbered(1), splits: { test: 20 } }, "adding up to at most 1"],
    [{ file: "none.csv" }, "cannot be read: ENOENT"],
    [{ file: "book.xlsx" }, "ending in .csv"],
    [{ file: "a.csv", columns: "text,size" }, "columns to be a list of names"],
    [{ file: "a.json", columns: ["text"] }, ".tsv, since it has columns"],
  ])("misuse %# is refused", async (props, message) => {
    await expect(load(props)).rejects.toThrow(message);
  });
});

describe("files", () => {
  const rows = [
    { text: 'café, "large"\nto go', size: 2 },
    { text: "tea; green", size: 0 },
  ];
  const csv = 'text,size\n"café, ""large""\nto go",2\ntea; green,0\n';
  const semicolons = 'text;size\n"café, ""large""\nto go";2\n"tea; green";0\n';
  const jsonl = rows.map((row) => JSON.stringify(row)).join("\n");
  const windows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

  test.each([
    ["clean.csv", csv],
    ["windows.CSV", windows(csv)],
    ["semicolons.csv", windows(semicolons)],
    ["hint.csv", `sep=;\n${semicolons}`],
    ["tabs.tsv", 'size\ttext\n2\t"café, ""large""\nto go"\n0\ttea; green'],
    [
      "blanks.csv",
      '\n;;\n text ; size ;\n\n "café, ""large""\nto go" ; 2;\n;;\n"tea; green";0\n  \n',
    ],
    ["decomposed.csv", csv.normalize("NFD")],
    ["latin.csv", Buffer.from(csv, "latin1"), "windows-1252"],
    ["wide.csv", Buffer.from(windows(csv), "utf16le"), "utf-16le"],
    ["capitals.csv", csv.replace("text,size", "TEXT,Size")],
    ["title.csv", `Drinks, by size,\n"Draft\nsize, text and so on\n\n${semicolons}`],
    ["pandas.csv", ',text,size\n0,"café, ""large""\nto go",2\n1,tea; green,0\n2,,'],
    ["pandas.tsv", '\tsize\ttext\n0\t2\t"café, ""large""\nto go"\n1\t0\ttea; green'],
    ["array.json", windows(JSON.stringify(rows, null, 2))],
    ["windows.jsonl", windows(`\n${jsonl}\n\n`)],
  ])("%s reads as the rows themselves", async (name, content, encoding?) => {
    expect(await load({ file: fileOf(name, content), encoding })).toEqual(await load({ rows }));
  });

  test.each([
    ["a.csv", `${csv}\nmilk,big`, 'line 6: "size" is "big"'],
    ["a.csv", `${csv}milk,`, 'line 5: "size" is missing or empty'],
    ["a.csv", "Name,size\nmilk,1", '"text" is missing or empty, in a row with "Name", "size"'],
    ["a.csv", "milk,1\nrum,2", 'names "text", "size". If the file has none, give the prop columns'],
    ["a.csv", "Drinks\n\nTEXT,SIZE\nmilk,big", 'line 4: "size" is "big"'],
    ["a.csv", "TEXT,Text,size\na,b,1", 'line 1: two columns are named "text"'],
    ["a.csv", `${csv}"a "big"one",1`, "line 5: a quote is out of place"],
    ["a.json", '[{ "text": "a", "size": 1 }, { "size": 1 }]', 'row 2: "text" is missing'],
    ["a.json", '{ "rows": [] }', "must be one array of rows"],
    ["a.json", jsonl, "name it .jsonl"],
    ["a.csv", `${csv}milk, cold,1`, 'line 5: the cell "1" has no column name'],
    ["a.csv", `${csv}"milk,1\nrum,2\n"gin",3`, "line 5: a quote is out of place"],
    ["a.csv", "text,size,size\na,1,2", 'line 1: two columns are named "size"'],
    ["a.csv", Buffer.from(csv, "latin1"), "line 2: this is not utf-8 text"],
    ["a.jsonl", `${jsonl}\n\n{"text":`, "line 4: each line must be one whole JSON value"],
  ])("bad file %# names line and cause", async (name, content, message) => {
    await expect(load({ file: fileOf(name, content) })).rejects.toThrow(message);
  });

  const dataOf = async (name, content, props?) =>
    (await load({ file: fileOf(name, content), ...props })).all.map(({ data }) => data);

  test.each([
    ["commas", csv.replace("text,size\n", "")],
    ["semicolons", `\n${semicolons.replace("text;size\n", "")}`],
    ["a header after all", csv.replace("text", "Text")],
  ])("columns names those of a file with %s", async (_, content) => {
    expect(await dataOf("a.csv", content, { columns: ["text", "size"] })).toEqual(rows);
  });

  test("with columns, a comma in each row is not taken for the delimiter", async () => {
    expect(await dataOf("a.tsv", 'a, b\t1\n27", wide\t2', { columns: ["text", "size"] })).toEqual([
      { text: "a, b", size: 1 },
      { text: '27", wide', size: 2 },
    ]);
  });

  test("a quote inside a cell is text", async () => {
    const content = 'text,size\n27" screen,1\n"""a"" b",2\n24" or 32",3';
    const texts = (await dataOf("a.csv", content)).map(({ text }) => text);
    expect(texts).toEqual(['27" screen', '"a" b', '24" or 32"']);
  });

  test.each([
    ["zod 4", z],
    ["zod 3", z3],
  ])(
    "with %s, letter case is mended only in a file that needs it",
    async (_, { object, string }) => {
      const props = { schema: object({ text: string(), myNote: string().optional() }) };
      expect(await dataOf("a.csv", "TEXT,MYNOTE\na,b", props)).toEqual([
        { text: "a", myNote: "b" },
      ]);
      // It is valid as it stands, and another reading would change its ids.
      expect(await dataOf("a.csv", "text,MYNOTE\na,b", props)).toEqual([{ text: "a" }]);
    },
  );

  describe("ids too long for a number", () => {
    const ids = ["1700000000000000001", "1700000000000000002", "1700000000000000256"];
    const lines = ids.map((id) => `{"id":${id},"text":"\\" ${id}","size":0.12345678901234567891}`);
    const files = [
      ["a.jsonl", lines.join("\n"), "line 2"],
      ["a.json", `[${lines.join()}]`, "row 2"],
      ["a.csv", ["id", ...ids].join("\n"), "line 3"],
    ];

    test.each(files)("in %s are kept as text, and never rounded", async (name, content, where) => {
      const read = (id) => dataOf(name, content, { schema: z.object({ id }) });
      expect(await read(z.coerce.string())).toEqual(ids.map((id) => ({ id })));
      for (const id of [z.number(), z.coerce.number()]) {
        await expect(read(id)).rejects.toThrow(RegExp(`${where}: .*${ids[1]}.*too many digits`));
      }
    });

    test("leave the rest of a row alone", async () => {
      expect(await dataOf("a.jsonl", lines.join("\n"))).toEqual(
        ids.map((id) => ({ text: `" ${id}`, size: 0.12345678901234568 })),
      );
    });
  });

  test("windows-1252 keeps its euro sign and curly quotes", async () => {
    const file = fileOf("excel.csv", Buffer.from("text,size\nit\x92s 2 \x80,1", "latin1"));
    expect((await load({ file, encoding: "windows-1252" })).all[0].data.text).toBe("it’s 2 €");
  });

  test("a resume reads the file again", async () => {
    const file = fileOf("growing.csv", csv);
    const { snapshot } = await run(<Dataset id="d" schema={schema} file={file} />);
    fileOf("growing.csv", `${csv}milk,1`);
    expect((await load({ file }, { snapshot })).all).toHaveLength(3);
  });
});

describe("generated rows", () => {
  const generated = (model, count, options?) =>
    run(
      <Agent model={model}>
        <Dataset id="d" schema={schema} generate={{ prompt: "Drinks", count }} />
      </Agent>,
      options,
    );

  test("drop the invalid and repeated, and a larger count pays only for more", async () => {
    const [a, b, c, d] = numbered(4);
    const model = scriptedModel([
      { output: [a, { text: 7 }, a] },
      { output: [a, b, c] },
      { output: [d] },
    ]);
    const { steps, snapshot } = await generated(model, 2);
    expect(steps.d.all.map(({ data }) => data)).toEqual([a, b]);
    expect(model.calls[1].prompt).toContain(JSON.stringify(a));
    expect(
      model.calls[0].options.responseFormat.schema.properties.elements.items.required,
    ).toContain("text");

    expect((await generated(model, 4, { snapshot })).steps.d.all).toHaveLength(4);
    expect(model.calls).toHaveLength(3);
  });

  test("stop when the model has nothing new", async () => {
    const model = scriptedModel({ output: numbered(2) });
    await expect(generated(model, 5)).rejects.toThrow("has 2 of 5 rows");
    expect(model.calls).toHaveLength(4);
  });
});
