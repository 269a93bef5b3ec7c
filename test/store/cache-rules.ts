import { expect, onTestFinished, test, vi } from "vitest";

export const NOTHING = { entries: 0, bytes: 0 };

export function save(session, texts) {
  return session.land(Object.entries(texts).map(([address, text]) => ({ address, text })));
}

export async function read(session, addresses) {
  return Object.fromEntries(await session.read(addresses));
}

export function take(session, addresses, accepts = (_) => true) {
  return session.takeFlights(addresses.map((address) => ({ address, accepts })));
}

/** What every store's cache does. `newPlace` gives a function that connects to one new, empty cache. */
export function testCache(newPlace) {
  async function setUp() {
    const connect = await newPlace();
    const [store, other] = [connect(), connect()];
    return { store, other, mine: store.openCache(), theirs: other.openCache() };
  }

  /** Saves ten bytes under each address, at its time. */
  async function saveAt(session, times) {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    for (const [address, time] of Object.entries<number>(times)) {
      vi.setSystemTime(time);
      await save(session, { [address]: "é".repeat(5) });
    }
  }

  test("a cache that was never written is empty", async () => {
    const { store, mine } = await setUp();
    await mine.touch(["a"]);
    expect(await read(mine, ["a"])).toEqual({});
    expect(await mine.inFlight(["a"])).toEqual(new Set());
    expect(await store.pruneCache({ maxAgeMs: 0, maxBytes: 0 })).toEqual(NOTHING);
    expect(await store.measureCache()).toEqual(NOTHING);
  });

  test("a reader sees a cache that another store starts later", async () => {
    const { store, mine, theirs } = await setUp();
    await (await store.open("run")).release("done");
    expect(await read(mine, ["a"])).toEqual({});
    await save(theirs, { a: "new" });
    expect(await read(mine, ["a"])).toEqual({ a: "new" });
  });

  test("an address that lands several times at once keeps its last entry, and spoils no other", async () => {
    const { mine, theirs } = await setUp();
    await take(mine, ["a"]);
    await mine.land([
      { address: "a", text: "first" },
      { address: "b", text: "other" },
      { address: "a", text: "last" },
      { address: "a" },
    ]);
    expect(await read(theirs, ["a", "b"])).toEqual({ a: "last", b: "other" });
    expect(await theirs.inFlight(["a"])).toEqual(new Set());
  });

  test("pruning by age takes what was last used that long ago, or longer", async () => {
    const { store, mine } = await setUp();
    await saveAt(mine, { touched: 1000, old: 1999, edge: 2000, young: 2001 });
    vi.setSystemTime(3000);
    await mine.touch(["touched"]);
    expect(await store.pruneCache({})).toEqual(NOTHING);
    expect(await store.pruneCache({ maxAgeMs: Number.MAX_VALUE })).toEqual(NOTHING);
    expect(await store.pruneCache({ maxAgeMs: 1000 })).toEqual({ entries: 2, bytes: 20 });
    expect(await read(mine, ["old", "edge"])).toEqual({});
    expect(await store.pruneCache({ maxAgeMs: 0 })).toEqual({ entries: 2, bytes: 20 });
  });

  test.for([
    [{ maxBytes: Number.MAX_SAFE_INTEGER }, "abcd"],
    [{ maxBytes: 40 }, "abcd"],
    [{ maxBytes: 39 }, "acd"],
    [{ maxBytes: 20 }, "ac"],
    [{ maxBytes: 9 }, ""],
    [{ maxBytes: 30, maxAgeMs: 1500 }, "a"],
    [{ maxBytes: 10, maxAgeMs: 3500 }, "a"],
  ] as const)("pruning to %j leaves %j, by the time of use", async ([limits, left]) => {
    const { store, mine } = await setUp();
    await saveAt(mine, { a: 4000, b: 1000, c: 3000, d: 2000 });
    vi.setSystemTime(5000);
    const entries = 4 - left.length;
    expect(await store.pruneCache(limits)).toEqual({ entries, bytes: entries * 10 });
    const kept = Object.keys(await read(mine, ["a", "b", "c", "d"]));
    expect(kept.toSorted().join("")).toBe(left);
  });

  test("pruning thousands that were used at once takes no more than it must, and no run", async () => {
    const { store, mine } = await setUp();
    await (await store.open("run")).release("done");
    await mine.land(Array.from({ length: 5000 }, (_, at) => ({ address: `k${at}`, text: "12" })));
    expect(await store.pruneCache({ maxBytes: 101 })).toEqual({ entries: 4950, bytes: 9900 });
    expect(await store.measureCache()).toEqual({ entries: 50, bytes: 100 });
    expect(await store.list()).toMatchObject([{ runId: "run" }]);
  });

  test("pruning refuses bad limits, and deletes nothing", async () => {
    const { store, mine } = await setUp();
    await save(mine, { a: "kept" });
    for (const [limits, named] of [
      [undefined, "pruneCache"],
      [null, "pruneCache"],
      [{ maxAge: 0 }, "maxAge"],
      ...[-1, NaN, Infinity, "0", null].map((maxAgeMs) => [{ maxAgeMs }, "maxAgeMs"]),
      ...[-1, 0.5, NaN, "0", null].map((maxBytes) => [{ maxAgeMs: 0, maxBytes }, "maxBytes"]),
    ]) {
      await expect(store.pruneCache(limits)).rejects.toMatchObject({
        name: "UsageError",
        message: expect.stringContaining(named as string),
      });
    }
    expect(await read(mine, ["a"])).toEqual({ a: "kept" });
  });

  test("a flight is in flight for other sessions, until it lands and leaves only its entry", async () => {
    const { store, mine, theirs } = await setUp();
    expect(await take(mine, ["a"])).toEqual(["granted"]);
    expect(await take(mine, ["a"])).toEqual(["granted"]);
    expect(await mine.inFlight(["a"])).toEqual(new Set());
    for (const rival of [theirs, store.openCache()]) {
      expect(await take(rival, ["a"])).toEqual(["taken"]);
      expect(await rival.inFlight(["a", "b"])).toEqual(new Set(["a"]));
    }
    await save(mine, { a: "made" });
    expect(await theirs.inFlight(["a"])).toEqual(new Set());
    expect(await take(theirs, ["a"])).toEqual([{ text: "made" }]);
    expect(await store.measureCache()).toEqual({ entries: 1, bytes: 4 });
    expect(await store.list()).toEqual([]);
  });

  test("an entry that will not do stays readable until its flight replaces it", async () => {
    const { mine, theirs } = await setUp();
    await save(mine, { a: "old" });
    expect(await take(mine, ["a"], (text) => text !== "old")).toEqual(["granted"]);
    expect(await take(theirs, ["a"], (text) => text !== "old")).toEqual(["taken"]);
    expect(await take(theirs, ["a"])).toEqual([{ text: "old" }]);
    await save(mine, { a: "new" });
    expect(await read(theirs, ["a", "a"])).toEqual({ a: "new" });
    await theirs.evict(["a", "a"]);
    expect(await read(mine, ["a"])).toEqual({});
  });

  test("a flight ends with its store", async () => {
    const { store, mine, theirs } = await setUp();
    await take(mine, ["a"]);
    await store.close();
    expect(await theirs.inFlight(["a"])).toEqual(new Set());
    expect(await take(theirs, ["a"])).toEqual(["granted"]);
  });

  test("a late landing does not end the flight of the session that took over", async () => {
    const { mine, theirs } = await setUp();
    await take(mine, ["a"]);
    await mine.close();
    expect(await take(theirs, ["a"])).toEqual(["granted"]);
    await mine.land([{ address: "a" }]);
    expect(await take(mine, ["a"])).toEqual(["taken"]);
  });
}
