import { Numbered } from "../data/numbered.js";
import type { ScopeNode } from "../data/scope.js";
import type { StepOutcome } from "../data/step.js";
import type { Hold, Message } from "../machine/protocol.js";
import type { Claim, ClaimChanges } from "../ports/driver.js";
import type { Actor, Posted } from "./actor.js";
import type { HoldMaker } from "./claim-to-hold.js";

/** The most new holds in one event, which keeps a transition well within a time slice. */
const MAX_HOLDS = 256;

/** The new claims of an event that is still in the mailbox. Their holders follow each other. */
interface Batch {
  readonly claims: Claim[];
  readonly task: Posted;
}

const NONE = [] as const;
const HOLDER = Symbol("holder");

/** A claim has its holder until it is released or notified. A `WeakMap` would slow every collection. */
type HeldClaim = Claim & { [HOLDER]?: number | undefined };

interface Needs {
  readonly actor: Pick<Actor, "ended" | "send" | "isLatest">;
  readonly holds: Pick<HoldMaker, "of">;
  readonly onHold: ((hold: Hold, work: Claim["work"]) => void) | undefined;
}

/** Takes a driver's claims to the machine, and brings back their outcomes. */
export class DriverClaims {
  readonly #needs: Needs;
  /** The claims that the machine knows. It may start one that the driver has just released. */
  readonly #byHolder = new Numbered<HeldClaim>();
  #batch: Batch | undefined;
  #lastHolder = 0;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  /** A released claim hears nothing from now on. New claims alone may go in any number of events. */
  reconcile({ hold = [], release = NONE, retry = NONE }: ClaimChanges): void {
    if (this.#needs.actor.ended) return;
    const atOnce = release.length + retry.length > 0 && this.#sendEnds(release, retry);
    for (const claim of hold) {
      (atOnce || this.#batchWithRoom()).claims.push(claim);
      (claim as HeldClaim)[HOLDER] = ++this.#lastHolder;
    }
  }

  /** Gives the event's batch, unless there was nothing to send. */
  #sendEnds(release: readonly Claim[], retry: readonly ScopeNode[]): Batch | undefined {
    const released = release.flatMap((claim) => this.#letGo(claim));
    return released.length + retry.length > 0 ? this.#send(released, retry) : undefined;
  }

  /** A function claims its steps one by one. Those that follow each other share an event. */
  #batchWithRoom(): Batch {
    const batch = this.#batch;
    const hasRoom =
      batch && batch.claims.length < MAX_HOLDS && this.#needs.actor.isLatest(batch.task);
    return hasRoom ? batch : (this.#batch = this.#send());
  }

  #letGo(claim: HeldClaim): Pick<Hold, "id" | "holder">[] {
    const holder = claim[HOLDER];
    claim[HOLDER] = undefined;
    return holder === undefined ? [] : [{ id: claim.id, holder }];
  }

  /** The message is made when the mailbox gets to it, so saved entries are parsed a slice at a time. */
  #send(
    release: readonly Pick<Hold, "id" | "holder">[] = [],
    retry?: ClaimChanges["retry"],
  ): Batch {
    const { actor } = this.#needs;
    const claims: Claim[] = [];
    const first = this.#lastHolder + 1;
    const task = (): Message | void => {
      if (actor.ended) return;
      for (const { holder } of release) this.#byHolder.take(holder);
      const hold = claims.splice(0).map((claim, at) => this.#toHold(claim, first + at));
      return { type: "Reconcile", hold, release, retry };
    };
    actor.send(task);
    return { claims, task };
  }

  #toHold(claim: Claim, holder: number): Hold {
    this.#byHolder.set(holder, claim);
    const hold = this.#needs.holds.of(claim, holder);
    this.#needs.onHold?.(hold, claim.work);
    return hold;
  }

  get(holder: number): Claim | undefined {
    return this.#byHolder.get(holder);
  }

  notify(holder: number, outcome: StepOutcome): void {
    const claim = this.#byHolder.take(holder);
    if (claim === undefined || claim[HOLDER] !== holder) return;
    claim[HOLDER] = undefined;
    claim.notify(outcome);
  }

  close(): void {
    this.#byHolder.takeAll();
  }
}
