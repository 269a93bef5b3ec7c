/** A row of a store's cache. Its key is at most 64 ASCII letters, digits and hyphens. */
export interface CacheRow {
  readonly key: string;
  readonly text: string;
}

/** A row to write or, without `text`, to delete. */
export interface CacheChange {
  readonly key: string;
  readonly text?: string;
}

/** How much a cache holds, or how much was taken from it. Bytes are those of its texts, in UTF-8. */
export interface CacheSize {
  readonly entries: number;
  readonly bytes: number;
}

/** What a backend needs to hold a cache. Times are in milliseconds since 1970. */
export interface CacheBackend {
  /** The rows that have these keys, in any order. It locks nothing and writes nothing. */
  readCache(keys: readonly string[]): Promise<CacheRow[]>;
  /**
   * Shuts out every other `transactCache` of any of these keys, whether their rows exist or not,
   * then reads them, calls `decide` and applies its changes, which name only these keys and none
   * twice. A row that is written was last used at `now`.
   */
  transactCache(
    keys: readonly string[],
    now: number,
    decide: (rows: CacheRow[]) => readonly CacheChange[],
  ): Promise<void>;
  /** Notes that the rows with these keys, where there are any, were last used at `now`. */
  touchCache(keys: readonly string[], now: number): Promise<void>;
  /**
   * Deletes the rows that were last used before `usedBefore`, and then the least recently used until
   * at most `maxBytes` are left. It gives what it deleted.
   */
  pruneCache(limits: {
    readonly usedBefore?: number;
    readonly maxBytes?: number;
  }): Promise<CacheSize>;
  measureCache(): Promise<CacheSize>;
}

/** A run's request to be the one that makes the result for an address. */
export interface FlightRequest {
  readonly address: string;
  /** Whether the entry that is there would do. */
  accepts(text: string): boolean;
}

/** An entry that would do; or the flight is the caller's; or somebody else is making the result. */
export type FlightAnswer = { readonly text: string } | "granted" | "taken";

/**
 * One start's use of a store's cache. A flight is the right to make one address's result. It lasts
 * until it lands, or until its session or its process ends.
 */
export interface CacheSession {
  /** Tells the entries that this session wrote from all others. */
  readonly name: string;
  /** By address: the entries that there are. */
  read(addresses: readonly string[]): Promise<Map<string, string>>;
  touch(addresses: readonly string[]): Promise<void>;
  evict(addresses: readonly string[]): Promise<void>;
  /** Answers each request, in order. No two have the same address. */
  takeFlights(requests: readonly FlightRequest[]): Promise<FlightAnswer[]>;
  /** Those of the addresses whose results another session is making. */
  inFlight(addresses: readonly string[]): Promise<Set<string>>;
  /**
   * Ends these flights, and saves the entries of those that have one. An address may come more than
   * once, as when one item of a batch has answered several steps, and then its last entry counts.
   */
  land(flights: readonly { readonly address: string; readonly text?: string }[]): Promise<void>;
  close(): Promise<void>;
}
