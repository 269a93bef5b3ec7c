import { createHash } from "node:crypto";
import { runInNewContext } from "node:vm";
import * as fc from "fast-check";
import { approval, keyOf, receive, sleep } from "june/core";
import { workflow } from "june/core";
import { describe, expect, test } from "vitest";
import { toJsonText } from "../../src/core/data/json-text.js";
import { changedParts, keyFromParts } from "../../src/core/data/key.js";
import { decodeValue, encodeValue } from "../../src/core/data/value.js";
import { seeded } from "../support/properties.js";
import { viaJson } from "./support.js";

const text = fc.oneof(
  fc.string({ unit: "binary", maxLength: 4 }),
  fc.constantFrom("__proto__", "toJSON", "\0", "\ud800", "\udc00", "1", "null", ""),
);
const leaf = fc.oneof(
  text,
  fc.double(),
  fc.bigInt(),
  fc.date({ noInvalidDate: false }),
  fc.uint8Array({ maxLength: 4 }),
  fc.oneof(fc.int8Array({ maxLength: 4 }), fc.float32Array({ maxLength: 4 })),
  text.map((query) => new URL(`https://example.com/?${query}`)),
  fc.constantFrom(null, undefined, true, false, 0, -0, 1, 1n, NaN, -Infinity),
);
const few = (member) => fc.array(member, { maxLength: 3 });
const { storable } = fc.letrec((tie) => ({
  storable: fc.oneof(
    { maxDepth: 3 },
    leaf,
    few(tie("storable")),
    few(tie("storable")).map((members) => new Set(members)),
    few(fc.tuple(tie("storable"), tie("storable"))).map((entries) => new Map(entries)),
    few(fc.tuple(text, tie("storable"))).map((entries) => Object.fromEntries(entries)),
  ),
}));

const roundTrip = (value) => decodeValue(viaJson(encodeValue(value)));

describe("the codec", () => {
  test("every storable value comes back from JSON text as it was", () => {
    fc.assert(
      fc.property(storable, (value) => {
        expect(fc.stringify(roundTrip(value))).toBe(fc.stringify(value));
      }),
      seeded(500),
    );
  });

  test("what JSON holds is stored as it is", () => {
    const shared = { list: [1.5, "a", null, true] };
    expect(encodeValue([shared, shared])).toStrictEqual({ value: [shared, shared] });
    expect(encodeValue(undefined)).toStrictEqual({});
  });

  test("bytes are stored without the buffer behind them", () => {
    const bytes = Uint8Array.from({ length: 20_000 }, (_, at) => at % 251);
    expect(Buffer.compare(roundTrip(bytes), bytes)).toBe(0);
    const view = Buffer.from(bytes.buffer, 1, 2);
    expect(encodeValue(view)).toEqual({ encoded: '[["Bytes",1],[2],"AQI="]' });
  });

  test("objects with no prototype or of another realm are plain, and hidden symbols are ignored", () => {
    const hidden = Object.defineProperty({ a: 1 }, Symbol("hidden"), { value: 1 });
    const values = [
      Object.assign(Object.create(null), { a: 1 }),
      runInNewContext("({ a: 1 })"),
      hidden,
    ];
    expect(values.map(roundTrip)).toEqual([{ a: 1 }, { a: 1 }, { a: 1 }]);
  });

  test("as JSON for others to read, nothing is dropped", () => {
    const value = [1n, new Map([["k", new Set([2])]]), new Uint8Array([1, 2])];
    expect([toJsonText(value), toJsonText(undefined)]).toEqual([
      '["1",[["k",[2]]],"AQI="]',
      "null",
    ]);
  });
});

describe("keyOf", () => {
  /** The value with `change` applied to the entries of each object in it. */
  function rewrite(value, change) {
    const each = (member) => rewrite(member, change);
    if (Array.isArray(value)) return value.map(each);
    if (value instanceof Set) return new Set([...value].map(each));
    if (value instanceof Map) return new Map([...value].map(each));
    if (Object.getPrototypeOf(value ?? 0) !== Object.prototype) return value === 0 ? 0 : value;
    return Object.fromEntries(change(Object.entries(value).map(each)));
  }
  const content = (value) =>
    fc.stringify(
      rewrite(value, (entries) =>
        entries.filter(([, it]) => it !== undefined).toSorted(([a], [b]) => (a < b ? -1 : 1)),
      ),
    );

  test("the order of properties, undefined ones, and a stay in a snapshot change nothing", () => {
    const shuffle = (entries) => [...entries, ["unused", undefined]].toReversed();
    fc.assert(
      fc.property(storable, (value) => {
        expect(keyOf(rewrite(value, shuffle))).toBe(keyOf(value));
        expect(keyOf(roundTrip(value))).toBe(keyOf(value));
      }),
      seeded(200),
    );
  });

  test("no two different contents have had the same key", () => {
    const contents = new Map();
    fc.assert(
      fc.property(storable, (value) => {
        const key = keyOf(value);
        expect(content(value)).toBe(contents.get(key) ?? content(value));
        contents.set(key, content(value));
      }),
      seeded(500),
    );
  });

  const sha256 = (data) => createHash("sha256").update(data).digest("hex");

  // A change here makes every user's saved steps run again.
  test.each([
    [{ b: [1, "1", 1n, null, undefined], a: true }, '{"a":true,"b":[1,"1",1n,null,undefined]}'],
    ["\ud800", String.raw`"\ud800"`],
    [new Date(5), "Date(5)"],
    [new URL("https://example.com"), 'URL("https://example.com/")'],
    [new Uint8Array([7]), `Bytes(${sha256(new Uint8Array([7]))})`],
    [Uint16Array.of(7), `Uint16Array(${sha256(new Uint8Array([7, 0]))})`],
    [new Map([[2, new Set([1, 0])]]), "Map[[2,Set[1,0]]]"],
  ])("the key of %o is pinned", (value, canonical) => {
    expect(keyOf(value)).toBe(sha256(canonical).slice(0, 32));
  });

  test("the keys of waits are pinned", () => {
    const request = sha256('{"cents":900}').slice(0, 32);
    expect([approval({ cents: 900 }), receive(), sleep(5)].map((it) => it.key("a"))).toEqual([
      { cacheKey: "approval:43187c9881fd8d", parts: { request } },
      { cacheKey: "receive" },
      { cacheKey: "sleep:5" },
    ]);
  });

  test("it refuses what it cannot tell apart", () => {
    expect(() => keyOf({ run() {} })).toThrow("given to keyOf cannot be stored: value.run is");
  });

  test("a key of named parts says which of them changed", () => {
    const key = keyFromParts("step", { b: "1", a: "1", c: "1" });
    expect(key.cacheKey).toBe(`step:${sha256('[["a","1"],["b","1"],["c","1"]]').slice(0, 14)}`);
    expect(changedParts(key, keyFromParts("step", { a: "1", b: "2", d: "1" }))).toEqual([
      "b",
      "c",
      "d",
    ]);
    for (const other of [{ cacheKey: "x" }, { ...key, cacheKey: "x" }]) {
      expect([changedParts(key, other), changedParts(other, key)].flat()).toEqual([
        "cacheKey",
        "cacheKey",
      ]);
    }
  });
});

function sharedRows() {
  const shared = { text: "x".repeat(1e6) };
  return Array.from({ length: 2000 }, () => shared);
}

test.each([
  ["a long string", () => "x".repeat(500e6)],
  ["many bytes", () => new Uint8Array(400e6)],
  ["rows that share one object", () => sharedRows()],
  [
    "a tree that shares its halves",
    () =>
      Array(60)
        .fill(0)
        .reduce((half) => [half, half], "leaf"),
  ],
])("%s is refused before it is encoded", async (_, work) => {
  await expect(workflow((ctx) => ctx.step("large", work))).rejects.toMatchObject({
    name: "LimitExceededError",
    message: expect.stringMatching(/result of step "large" is larger than the limit of 64 MB/),
  });
});

test("what is shared counts once where it is stored once", async () => {
  const rows = [new Date(0), ...sharedRows()];
  expect((await workflow((ctx) => ctx.step("rows", () => rows))).value).toHaveLength(2001);
});

test("a snapshot that is nested too deep is refused by its limit", async () => {
  const value = Array(100_000)
    .fill(0)
    .reduce((inner) => [inner], []);
  const snapshot = { version: 1, steps: { a: { cacheKey: "", value } } };
  await expect(workflow(() => 1, { snapshot })).rejects.toThrow(
    /steps\["a"\].*over 500 levels deep/,
  );
});
