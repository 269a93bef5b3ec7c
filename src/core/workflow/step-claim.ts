import type { Key } from "../data/key.js";
import { isThenable } from "../data/promises.js";
import type { ScopeNode } from "../data/scope.js";
import type { StepOutcome } from "../data/step.js";
import type { Outline } from "../data/trace.js";
import type { Claim } from "../ports/driver.js";
import type { Work } from "../ports/work.js";
import type { Frame } from "./frame.js";
import { Outstanding } from "./outstanding.js";

/** Claims step `id` until it has an outcome or the frame closes. `type` names it in the trace. */
export function claimStep<T>(
  frame: Frame,
  type: string,
  id: string,
  work: Work<T, unknown>,
  children?: Outline[],
): Promise<T> {
  if (frame.closed) return frame.never();
  const key = work.key(id);
  const step = new StepClaim(frame, id, work);
  frame.outline.push({ type, id, step: step.shown, children });
  if (isThenable(key)) step.claimOnceKeyed(key);
  else step.claim(key);
  return step.promise;
}

class StepClaim<T> extends Outstanding<T> implements Claim {
  readonly id: string;
  readonly work: Work<T, unknown>;
  /** All that stays of it afterwards: the outline must not keep the work and its closure alive. */
  readonly shown: { kind: string; outcome: StepOutcome | undefined; released: boolean };
  key!: Key;

  constructor(frame: Frame, id: string, work: Work<T, unknown>) {
    super(frame);
    this.id = id;
    this.work = work;
    this.shown = { kind: work.kind, outcome: undefined, released: false };
  }

  get scope(): ScopeNode {
    return this.frame.scope;
  }

  claim(key: Key): void {
    this.key = key;
    if (!this.frame.closed) this.frame.env.runtime.reconcile({ hold: [this] });
  }

  claimOnceKeyed(pending: Promise<Key>): void {
    const fail = (error: unknown): void => this.notify({ ok: false, error });
    void pending.then((key) => this.claim(key), fail).finally(this.frame.env.runtime.busy());
  }

  override notify(outcome: StepOutcome): void {
    this.shown.outcome = outcome;
    super.notify(outcome);
  }

  override stop(released: Claim[]): void {
    super.stop(released);
    this.shown.released = true;
    released.push(this);
  }
}
