import { randomToken } from "../data/key.js";
import type {
  CacheChange,
  CacheRow,
  CacheSession,
  FlightAnswer,
  FlightRequest,
} from "../ports/cache.js";
import type { Gateway } from "./gateway.js";

/** A flight is a row beside its entry. It names a lock, and counts for as long as that is held. */
const flightKey = (address: string): string => `${address}-flight`;

export class StoreCacheSession implements CacheSession {
  readonly name = randomToken();
  readonly #gateway: Gateway;
  #lock: Promise<{ readonly epoch: string; unlock(): Promise<void> }> | undefined;

  constructor(gateway: Gateway) {
    this.#gateway = gateway;
  }

  async read(addresses: readonly string[]): Promise<Map<string, string>> {
    return byKey(await this.#gateway.onCache("read", (it) => it.readCache(addresses)));
  }

  touch(addresses: readonly string[]): Promise<void> {
    return this.#gateway.onCache("write to", (it) => it.touchCache(addresses, Date.now()));
  }

  evict(addresses: readonly string[]): Promise<void> {
    const keys = [...new Set(addresses)];
    return this.#transact(keys, () => keys.map((key) => ({ key })));
  }

  async takeFlights(requests: readonly FlightRequest[]): Promise<FlightAnswer[]> {
    const addresses = requests.map(({ address }) => address);
    const epoch = await this.#epoch();
    // A lock that has ended never comes back, so this needn't be asked inside the transaction.
    const { ended } = await this.#flights(addresses);
    let answers: FlightAnswer[] = [];
    await this.#transact([...addresses, ...addresses.map(flightKey)], (texts) => {
      answers = requests.map((request) => {
        const { address } = request;
        const [text, owner] = [texts.get(address), texts.get(flightKey(address))];
        if (text !== undefined && request.accepts(text)) return { text };
        return owner === undefined || owner === epoch || ended.has(owner) ? "granted" : "taken";
      });
      const granted = addresses.filter((_, at) => answers[at] === "granted");
      return granted.map((address) => ({ key: flightKey(address), text: epoch }));
    });
    return answers;
  }

  async inFlight(addresses: readonly string[]): Promise<Set<string>> {
    const { owners, ended } = await this.#flights(addresses);
    const epoch = await this.#heldEpoch();
    return new Set(
      addresses.filter((address) => {
        const owner = owners.get(flightKey(address));
        return owner !== undefined && owner !== epoch && !ended.has(owner);
      }),
    );
  }

  async land(flights: Parameters<CacheSession["land"]>[0]): Promise<void> {
    const epoch = await this.#heldEpoch();
    const made = flights.filter(({ text }) => text !== undefined);
    const entries = new Map(made.map(({ address: key, text }) => [key, { key, text }]));
    const own = [...new Set(flights.map(({ address }) => flightKey(address)))];
    try {
      await this.#transact([...entries.keys(), ...own], (texts) => [
        ...entries.values(),
        ...own.filter((key) => texts.get(key) === epoch).map((key) => ({ key })),
      ]);
    } catch (error) {
      // Or others would wait for these flights until the run ends.
      await this.close();
      throw error;
    }
  }

  /** Ends all its flights, by letting go of their lock. */
  async close(): Promise<void> {
    const lock = this.#lock;
    this.#lock = undefined;
    await (await lock?.catch(() => undefined))?.unlock();
  }

  async #heldEpoch(): Promise<string | undefined> {
    return (await this.#lock?.catch(() => undefined))?.epoch;
  }

  /** The name of the session's lock. One that is lost, or could not be had, is taken anew. */
  async #epoch(): Promise<string> {
    if (this.#lock === undefined) {
      const epoch = randomToken();
      const forget = (): void => {
        if (this.#lock === lock) this.#lock = undefined;
      };
      const lock = this.#gateway.lock(epoch, forget).then((unlock) => ({ epoch, unlock }));
      lock.catch(forget);
      this.#lock = lock;
    }
    return (await this.#lock).epoch;
  }

  /** The owner of each of these flights, and those among the owners whose locks have ended. */
  async #flights(
    addresses: readonly string[],
  ): Promise<{ owners: Map<string, string>; ended: Set<string> }> {
    const owners = await this.read(addresses.map(flightKey));
    const ended = new Set<string>();
    for (const owner of new Set(owners.values())) {
      const isAlive = /^[\da-f]{32}$/.test(owner) && (await this.#gateway.isLocked(owner));
      if (!isAlive) ended.add(owner);
    }
    return { owners, ended };
  }

  #transact(
    keys: readonly string[],
    decide: (texts: Map<string, string>) => CacheChange[],
  ): Promise<void> {
    return this.#gateway.onCache("write to", (it) =>
      it.transactCache(keys, Date.now(), (rows) => decide(byKey(rows))),
    );
  }
}

function byKey(rows: readonly CacheRow[]): Map<string, string> {
  return new Map(rows.map(({ key, text }) => [key, text]));
}
