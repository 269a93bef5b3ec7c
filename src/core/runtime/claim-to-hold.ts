import type { Fingerprint } from "../data/code.js";
import { hasFormerKey } from "../data/key.js";
import { change, type StepEntry } from "../data/snapshot.js";
import type { StepOutcome } from "../data/step.js";
import { decodeValue } from "../data/value.js";
import type { Hold } from "../machine/protocol.js";
import { wasDetached } from "../machine/queries.js";
import { allowsPreviews, isSureToReuse } from "../machine/reuse.js";
import { lookup } from "../machine/state.js";
import type { CodeTracker } from "../ports/code.js";
import type { Claim } from "../ports/driver.js";
import type { Meter } from "../ports/meter.js";
import type { Work } from "../ports/work.js";
import type { Actor } from "./actor.js";
import type { Origin } from "./record-codec.js";
import type { SavedRecords } from "./saved-records.js";
import type { Storage } from "./storage.js";

interface Needs {
  readonly actor: Pick<Actor, "state">;
  readonly records: SavedRecords;
  readonly storage: Pick<Storage, "save">;
  readonly meter: Pick<Meter, "found">;
  readonly code: CodeTracker | undefined;
  readonly detachChildren: boolean;
}

type Request = Omit<Claim, "notify">;

/** Describes a claim, which has functions, as a hold: plain data, with what the run has saved for it. */
export class HoldMaker {
  readonly #needs: Needs;
  /** For a child that is a run of its own: the wait that stands in for its work. */
  readonly #detached = new WeakMap<Request, Work<unknown, unknown>>();
  /** By id: what a driver has been shown and has yet to claim. */
  readonly #previewed = new Map<string, Hold["saved"]>();
  readonly #givesPreviews: boolean;

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#givesPreviews = allowsPreviews(needs.actor.state);
  }

  preview(claim: Request): StepOutcome | undefined {
    const { actor, records } = this.#needs;
    const { id, work } = claim;
    if (!this.#givesPreviews || work.keptFor || !records.texts("steps").has(id)) return undefined;
    const hold = this.of(claim, 0);
    if (!isSureToReuse(actor.state, hold)) return undefined;
    this.#previewed.set(id, hold.saved);
    return { ok: true, value: hold.saved?.value };
  }

  of(claim: Request, holder: number): Hold {
    const { actor, detachChildren } = this.#needs;
    const { id, key, scope, work } = claim;
    const saved = this.#previewed.get(id) ?? this.#savedFor(claim);
    this.#previewed.delete(id);
    const hold: Hold = {
      holder,
      id,
      key,
      scope,
      saved,
      kind: work.kind,
      mode: work.mode,
      keptFor: work.keptFor,
      final: work.reuseOptions?.final,
      maxAgeMs: work.reuseOptions?.maxAgeMs,
      cached: this.#isCached(claim),
      reparses: work.reparse !== undefined,
      code: this.#codeOf(work),
      tools: this.#toolsRunBefore(claim, saved),
    };
    if (!work.detach || !(detachChildren || wasDetached(actor.state, hold))) return hold;
    const detached = work.detach(work.timeoutMs);
    this.#detached.set(claim, detached);
    return { ...hold, kind: detached.kind, mode: detached.mode, keptFor: detached.keptFor };
  }

  workOf(claim: Request): Work<unknown, unknown> {
    return this.#detached.get(claim) ?? claim.work;
  }

  /** What is known, before it runs, of how the claim's result is made. */
  originOf(claim: Request): Origin {
    return { code: this.#codeOf(claim.work), cached: this.#isCached(claim) || undefined };
  }

  /** Waits and scopes take no slot, and are never cached. */
  #isCached({ work, key }: Request): boolean {
    const { mode = "slot", keptFor, reuseOptions } = work;
    if (this.#needs.actor.state.config.cacheMode === undefined) return false;
    return reuseOptions?.cache === true && mode === "slot" && !keptFor && key.cacheKey !== "";
  }

  #codeOf(work: Work<unknown, unknown>): Fingerprint | undefined {
    const { code } = this.#needs;
    const run = code && !work.keptFor && work.codeRun?.();
    return run && run.length > 0 ? code.fingerprint(run) : undefined;
  }

  #savedFor(claim: Request): Hold["saved"] {
    const entry = this.#savedEntry(claim);
    if (entry === undefined) return undefined;
    const { cacheKey, parts, usage, at, code, correction } = entry;
    if (usage !== undefined) this.#needs.meter.found(claim.id, usage);
    return { key: { cacheKey, parts }, value: decodeValue(entry), at, code, correction };
  }

  /** An entry of June 0.1 takes today's key when it is first asked for, so later edits are noticed. */
  #savedEntry({ id, key }: Request): StepEntry | undefined {
    const { records, storage } = this.#needs;
    const entry = records.get("steps", id);
    if (entry === undefined || !hasFormerKey(entry, key)) return entry;
    const upgraded = { ...entry, cacheKey: key.cacheKey, parts: key.parts, at: 0 };
    storage.save(change("steps", id, upgraded));
    return upgraded;
  }

  /** The tools that the step ran before, whether it finished then or not. Going on repeats none. */
  #toolsRunBefore({ id, key, work }: Request, saved: Hold["saved"]): string[] | undefined {
    if (work.toolsRun === undefined) return undefined;
    const pause = lookup(this.#needs.actor.state.pauses, id);
    if (pause ? pause.cacheKey === key.cacheKey : saved === undefined) return undefined;
    return work.toolsRun({ result: saved?.value, state: pause && decodeValue(pause.state) });
  }
}
