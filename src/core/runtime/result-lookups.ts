import { addressOf, meetsTerms, parseCacheText, toCacheText } from "../data/cache.js";
import { causesOf } from "../data/causes.js";
import { errorInfo, quote, UsageError } from "../data/errors.js";
import type { StepEntry } from "../data/snapshot.js";
import { decodeValue, type Json } from "../data/value.js";
import type { AttemptRef, Command, LookupMessage } from "../machine/protocol.js";
import type { Claim } from "../ports/driver.js";
import type { Meter } from "../ports/meter.js";
import type { Actor } from "./actor.js";
import type { CacheClient } from "./cache-client.js";
import type { DriverClaims } from "./driver-claims.js";
import { entryText, type Origin, toEntry } from "./record-codec.js";
import type { SavedRecords } from "./saved-records.js";

/** The cache of a run that has one. */
export interface RunCache {
  readonly client: CacheClient;
  readonly namespace: string;
  /** Whether a hit counts as a use of its entry. */
  readonly touches: boolean;
  report(error: unknown, id: string): void;
}

interface Needs {
  readonly actor: Pick<Actor, "send" | "fail" | "ended">;
  readonly claims: Pick<DriverClaims, "get">;
  readonly records: SavedRecords;
  readonly meter: Pick<Meter, "found">;
  readonly cache: RunCache | undefined;
}

type Look = Command<"Look">;
type Finding =
  | { type: "Missed" | "Preceded" }
  | { type: "Failed"; error: unknown }
  | Omit<Extract<LookupMessage, { type: "Found" }>, keyof AttemptRef>;

const MISSED = { type: "Missed" } as const;

/** Looks for results as the machine commands: in the run's own records, and in its cache. */
export class ResultLookups {
  readonly #needs: Needs;
  /** By attempt: those that have asked for a flight, with its address once it is granted. */
  readonly #flights = new Map<number, string | undefined>();

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  look(command: Look): void {
    const { actor, claims, cache } = this.#needs;
    const { id, attempt, holder, how } = command;
    const claim = claims.get(holder);
    if (claim === undefined) return;
    const finding =
      how === "reparse" || !cache ? this.#inRun(claim) : this.#inCache(cache, claim, command);
    finding.then(
      (found) => actor.send({ id, attempt, ...found }),
      (error: unknown) => actor.fail(error),
    );
  }

  /** An attempt that goes on from a batch has an entry, and no flight. */
  land(command: Command<"Land">): void {
    const { claims, cache } = this.#needs;
    const { attempt, holder, entry } = command;
    const claim = claims.get(holder);
    if (!cache || !entry) return this.abandon(command);
    const address =
      this.#flights.get(attempt) ?? (claim && addressOf(cache.namespace, claim.id, claim.key));
    this.#flights.delete(attempt);
    if (address !== undefined) cache.client.land(address, toCacheText(entry, cache.client.name));
  }

  /** Ends the attempt's flight, or its request for one. */
  abandon({ attempt }: AttemptRef): void {
    const address = this.#flights.get(attempt);
    this.#flights.delete(attempt);
    if (address !== undefined) this.#needs.cache?.client.land(address);
  }

  async #inRun(claim: Claim): Promise<Finding> {
    const saved = this.#needs.records.get("steps", claim.id) as StepEntry;
    if (saved.correction !== undefined) return applyCorrection(claim, saved, saved.correction);
    const value = decodeValue(saved);
    const reparsed = await reparse(claim, value, "run");
    if (reparsed === undefined) return MISSED;
    if (reparsed.value === value) return { type: "Found", value };
    return toFinding(claim, reparsed.value, saved);
  }

  async #inCache(cache: RunCache, claim: Claim, command: Look): Promise<Finding> {
    const { client, namespace } = cache;
    const address = addressOf(namespace, claim.id, claim.key);
    if (command.how === "claim") return this.#takeFlight(cache, claim, command, address);
    if (command.how === "follow") await client.follow(address);
    const text = await client.read(address);
    if (text === undefined) return MISSED;
    const found = await this.#adopt(cache, claim, command, address, text);
    if (found === undefined && command.evicts) await client.evict(address);
    return found ?? MISSED;
  }

  /** An entry may have come since the step first looked. If it won't do, the step asks once more. */
  async #takeFlight(
    cache: RunCache,
    claim: Claim,
    command: Look,
    address: string,
  ): Promise<Finding> {
    const { attempt } = command;
    const refused = new Set<string>();
    const accepts = (text: string): boolean => !refused.has(text);
    this.#flights.set(attempt, undefined);
    for (;;) {
      const answer = await cache.client.takeFlight({ address, accepts });
      if (answer === "granted") {
        const wasAborted = !this.#flights.has(attempt);
        this.#flights.set(attempt, address);
        if (wasAborted) this.abandon(command);
        return MISSED;
      }
      const found =
        answer === "taken"
          ? ({ type: "Preceded" } as const)
          : await this.#adopt(cache, claim, command, address, answer.text);
      if (found) {
        this.#flights.delete(attempt);
        return found;
      }
      if (answer !== "taken") refused.add(answer.text);
    }
  }

  /** The entry as a result of this step, if it will do. */
  async #adopt(
    cache: RunCache,
    claim: Claim,
    { terms, how }: Look,
    address: string,
    text: string,
  ): Promise<Finding | undefined> {
    const { id } = claim;
    try {
      const { entry, value } = parseCacheText(id, text);
      const reparsed =
        meetsTerms(entry, terms, cache.client.name) && (await reparse(claim, value, "cache"));
      if (!reparsed) return undefined;
      this.#needs.meter.found(id, entry.usage);
      if (cache.touches) cache.client.touch(address);
      const copy = { ...entry, cached: true } as const;
      if (reparsed.value !== value) return toFinding(claim, reparsed.value, copy);
      return { type: "Found", value, entry: entryText(claim.key, copy) };
    } catch (error) {
      // Its first look has met the same entry.
      if (how !== "claim") cache.report(error, id);
      return undefined;
    }
  }
}

/** A correction that the step's work refuses fails the step, so that it is never lost in silence. */
async function applyCorrection(claim: Claim, saved: StepEntry, given: Json): Promise<Finding> {
  const { id, key, work } = claim;
  try {
    const result = work.correct ? await work.correct(given, decodeValue(saved)) : given;
    // A final step keeps the key that it ran with.
    const { value, entry } = toEntry(
      id,
      key.cacheKey === saved.cacheKey ? key : saved,
      result,
      saved,
    );
    return { type: "Found", value, ...(entry !== JSON.stringify(saved) && { entry }) };
  } catch (thrown) {
    // The errors around the schema's own speak of a model's reply.
    const { message } = errorInfo(causesOf(thrown).at(-1) ?? thrown);
    const error = new UsageError(
      `The correction of step ${quote(id)} does not fit the step. Give it another with "june set", ` +
        `or drop the step to run it again.\n${message}`,
    );
    return { type: "Failed", error };
  }
}

/** A value that cannot be stored fails its step, as it would if the step had run. */
function toFinding({ id, key }: Claim, value: unknown, origin: Origin): Finding {
  try {
    return { type: "Found", ...toEntry(id, key, value, origin) };
  } catch (error) {
    return { type: "Failed", error };
  }
}

/** The value as the step's work would give it today, or undefined if it would refuse it. */
async function reparse(
  { work }: Claim,
  value: unknown,
  from: "run" | "cache",
): Promise<{ value: unknown } | undefined> {
  try {
    return { value: work.reparse ? await work.reparse(value, from) : value };
  } catch {
    return undefined;
  }
}
