import type * as Context from "effect/Context";
import { quote, StepTimeoutError } from "../data/errors.js";
import { toSavedFailure } from "../data/failure.js";
import { digest } from "../data/key.js";
import type { ScopeNode } from "../data/scope.js";
import type { StepPart } from "../data/step-part.js";
import type { StepOutcome } from "../data/step.js";
import type { AttemptMessage, AttemptRef, Command } from "../machine/protocol.js";
import { isTrial } from "../machine/trial.js";
import type { BatchRequest } from "../ports/batch.js";
import type { Clock } from "../ports/clock.js";
import type { Driver, InnerScope, LiveChannel, OwnAttempt } from "../ports/driver.js";
import type { Meter, ModelRequest, Permit } from "../ports/meter.js";
import { Pause, type Resumed, type Work } from "../ports/work.js";
import type { Actor } from "./actor.js";
import type { ParentStep } from "./child-driver.js";
import type { ChildDrivers } from "./child-drivers.js";
import { executeWork } from "./execute-work.js";
import type { InnerScopes } from "./inner-scopes.js";
import type { Observers } from "./observers.js";
import type { ProviderBatches } from "./provider-batches.js";
import { type Origin, toEntry, toProgress, toResumed, toWaitRecords } from "./record-codec.js";
import type { SharedRequests } from "./shared-requests.js";
import { StepTimeout } from "./step-timeout.js";
import type { Storage } from "./storage.js";

/** What an attempt needs from its run. */
export interface AttemptNeeds {
  readonly runId: string | undefined;
  readonly nonce: string;
  /** The services of whoever started the run, for work that is an Effect. */
  readonly services: Context.Context<never>;
  readonly actor: Pick<Actor, "send" | "state">;
  readonly clock: Clock;
  readonly meter: Meter;
  readonly observers: Observers;
  readonly storage: Pick<Storage, "whenWritten">;
  readonly children: Pick<ChildDrivers, "run">;
  readonly innerScopes: Pick<InnerScopes, "open">;
  readonly sharedRequests: Pick<SharedRequests, "add">;
  readonly batches: Pick<ProviderBatches, "expect">;
}

/** One attempt at a step: it executes the work and tells the machine how that went. */
export class RunningAttempt implements OwnAttempt {
  readonly id: string;
  readonly final: boolean;
  readonly resumed: Resumed | undefined;
  readonly #needs: AttemptNeeds;
  readonly #ref: AttemptRef;
  readonly #step: ParentStep;
  readonly #onOver: () => void;
  readonly #controller = new AbortController();
  #origin: Origin | undefined;
  #over = false;
  #lasting = false;
  #interrupt: (() => void) | undefined;
  #timeout: StepTimeout | undefined;
  /** How many things it awaits that it has yielded its slot for. */
  #yields = 0;
  #proceed: (() => void) | undefined;
  #toolCalls = (): readonly unknown[] => [];

  constructor(needs: AttemptNeeds, start: Command<"Start">, scope: ScopeNode, onOver: () => void) {
    const { id, attempt, key, resume, final = false } = start;
    this.id = id;
    this.final = final;
    this.resumed = resume && toResumed(resume);
    this.#needs = needs;
    this.#ref = { id, attempt };
    this.#step = { id, key, scope, final };
    this.#onOver = onOver;
    needs.meter.started(id, resume?.state.usage);
    for (const [, { usage }] of resume?.answers ?? []) if (usage) needs.meter.attribute(id, usage);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get isInTrial(): boolean {
    return isTrial(this.#needs.actor.state);
  }

  get runId(): string | undefined {
    return this.#needs.runId;
  }

  get idempotencyKey(): string {
    if (this.final) return this.stepKey;
    return digest(JSON.stringify([this.#needs.nonce, this.id, this.#step.key.cacheKey]), 32);
  }

  get stepKey(): string {
    return digest(JSON.stringify([this.#needs.nonce, this.id]), 32);
  }

  now(): number {
    return this.#needs.clock.now();
  }

  delta(text: string): void {
    if (this.#over) return;
    this.#needs.observers.emit({ at: this.now(), type: "step.delta", id: this.id, text });
  }

  part(part: StepPart): void {
    if (this.#over) return;
    this.#needs.observers.emit({ at: this.now(), type: "step.part", id: this.id, part });
  }

  showToolCalls(list: () => readonly unknown[]): void {
    this.#toolCalls = list;
  }

  keepProgress(): void {
    this.#lasting = true;
  }

  async checkpoint(given: unknown): Promise<void> {
    const { actor, meter, storage } = this.#needs;
    const subject = `The checkpoint of step ${quote(this.id)}`;
    const state = toProgress(given, meter.finished(this.id), subject);
    actor.send({ type: "Checkpointed", ...this.#ref, state, lasting: this.#lasting });
    // Posted behind the checkpoint, so by then the machine has asked for that to be saved.
    await new Promise<void>((resolve) => actor.send(() => storage.whenWritten(resolve)));
  }

  admit(request: ModelRequest): Promise<Permit> {
    const { actor, meter } = this.#needs;
    const withoutSlot = (ready: Promise<void>): Promise<void> => this.#withoutSlot(ready);
    const halt = (error: Error): void => {
      actor.send({ type: "Drain", ending: { status: "failed", error } });
      this.#yieldSlot();
    };
    return meter.admit({ id: this.id, signal: this.signal, withoutSlot, halt }, request);
  }

  tokensPerMinute(model: Pick<ModelRequest, "provider" | "model">): number {
    return this.#needs.meter.tokensPerMinute(model);
  }

  sendTogether<Request, Reply>(
    channel: LiveChannel<Request, Reply>,
    request: Request,
    bytes: number,
  ): Promise<Reply> {
    const { id: stepId, signal } = this;
    signal.throwIfAborted();
    this.#yieldSlot({ delegating: true, keepsFlight: true });
    return new Promise((resolve, reject) =>
      this.#needs.sharedRequests.add({
        stepId,
        channel,
        request,
        bytes,
        signal,
        onSent: () => this.#timeout?.start(),
        settle: (it) =>
          it.status === "fulfilled" ? resolve(it.value as Reply) : reject(it.reason),
      }),
    );
  }

  runChild<T>(driver: Driver<T>): Promise<T> {
    return this.#needs.children.run(driver, this.#step, this.signal);
  }

  openScope(type: string, name: string): InnerScope {
    return this.#needs.innerScopes.open(this.#step, type, name);
  }

  awaitSteps(done: Promise<void>): Promise<void> {
    return this.#withoutSlot(done, true);
  }

  /**
   * Of several such waits at once, only the last takes the slot back. One that ends earlier goes on
   * without it, since the others may be waiting for what it does next.
   */
  async #withoutSlot(ready: Promise<void>, delegating = false): Promise<void> {
    this.#yieldSlot({ delegating });
    await ready;
    this.signal.throwIfAborted();
    if (--this.#yields > 0) return;
    this.#needs.actor.send({ type: "Reclaimed", ...this.#ref });
    await new Promise<void>((resolve) => (this.#proceed = resolve));
    if (this.#yields === 0 && !this.#over) this.#timeout?.start();
  }

  /** Time without a slot is queueing, which a timeout doesn't count. */
  #yieldSlot(how: { delegating?: boolean; keepsFlight?: boolean } = {}): void {
    if (this.#yields++ > 0) return;
    this.#timeout?.stop();
    this.#needs.actor.send({ type: "Yielded", ...this.#ref, ...how });
    this.proceed();
  }

  /** The attempt has a slot again, or won't get one: whoever awaits it goes on and checks the signal. */
  proceed(): void {
    this.#proceed?.();
  }

  start(work: Work<unknown, unknown>, origin: Origin): void {
    // An observer may have put the start off.
    if (this.#over) return;
    this.#origin = origin;
    const { clock, services } = this.#needs;
    const { timeoutMs } = work;
    if (timeoutMs !== undefined) {
      this.#timeout = new StepTimeout(clock, timeoutMs, () => {
        const error = new StepTimeoutError(this.id, timeoutMs);
        this.#showFailure(error);
        this.abort(error);
        this.#report(work, { ok: false, error });
      });
      this.#timeout.start();
    }
    this.#interrupt = executeWork(
      () => work.execute(this),
      services,
      (outcome) => this.#report(work, outcome),
    );
  }

  abort(reason?: unknown): void {
    this.#close();
    this.#interrupt?.();
    this.#controller.abort(reason);
    this.proceed();
  }

  #close(): void {
    if (this.#over) return;
    this.#over = true;
    this.#needs.meter.stopped(this.id);
    this.#timeout?.stop();
    this.#onOver();
  }

  #report(work: Work<unknown, unknown>, outcome: StepOutcome): void {
    if (!outcome.ok) this.#showFailure(outcome.error);
    this.#close();
    const { actor } = this.#needs;
    try {
      if (!outcome.ok) throw outcome.error;
      actor.send(this.#messageFor(work, outcome.value));
    } catch (error) {
      const passing = this.#lasting && work.isPassing?.(error);
      actor.send({ type: "Failed", ...this.#ref, error, failure: toSavedFailure(error), passing });
    }
  }

  #showFailure(error: unknown): void {
    if (this.#over) return;
    this.#needs.observers.failed({ id: this.id, error, toolCalls: this.#toolCalls });
  }

  #announceBatchRequests({ waits }: Pause): void {
    const { id: stepId, key, final } = this.#step;
    const cachedAs = this.#origin?.cached && !final ? key.request : undefined;
    for (const { id: waitId, batchRequest } of waits) {
      const request = batchRequest as BatchRequest | undefined;
      if (request) this.#needs.batches.expect({ waitId, stepId, request, cachedAs });
    }
  }

  #messageFor(work: Work<unknown, unknown>, result: unknown): AttemptMessage {
    const { id, attempt } = this.#ref;
    const usage = this.#needs.meter.finished(id);
    if (result instanceof Pause) {
      const subject = `The request of step ${quote(id)}`;
      const waits = toWaitRecords(id, result.waits, subject);
      this.#announceBatchRequests(result);
      return {
        type: "Paused",
        id,
        attempt,
        waits,
        state: toProgress(result.state, usage, subject),
        lasting: this.#lasting,
      };
    }
    if (work.keptFor) return { type: "Succeeded", id, attempt, value: result, entry: "" };
    const { value, entry } = toEntry(id, this.#step.key, result, {
      usage,
      at: this.now(),
      final: this.final || undefined,
      ...this.#origin,
    });
    return { type: "Succeeded", id, attempt, value, entry };
  }
}
