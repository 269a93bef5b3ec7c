import type { PlanUsage, RunUsage, TokenDetails, Usage } from "../data/usage.js";
import type { Json } from "../data/value.js";

/** One request that work is about to send to a model. */
export interface ModelRequest {
  /** The provider's name, such as `openai.responses`. A model given as a string has none. */
  readonly provider?: string;
  /** The model's id, such as `gpt-5.4-mini`. */
  readonly model: string;
  /** An estimate of the input, on the high side. It is only worked out if a limit needs it. */
  inputTokens(): number;
  /** The output cap that the user set. */
  readonly maxOutputTokens?: number;
  /**
   * What the input may have beyond `inputTokens`, where only a wild guess is possible. Other
   * requests leave room for it, but it is never a reason to refuse this one.
   * @internal
   */
  unsureInputTokens?(): number;
  /**
   * The output that the provider allows on top of the cap, such as a thinking budget.
   * @internal
   */
  readonly extraOutputTokens?: number;
  /** @internal */
  readonly terms?: BillingTerms;
}

/** What decides a request's rates, apart from its model and its size. The usual is left out. */
export interface BillingTerms {
  /** The name of the server that it goes to. */
  readonly host?: string;
  /** A level of service with rates of its own, such as `flex` or `priority`. */
  readonly serviceTier?: string;
  /** It asks the provider to cache its prompt for an hour, which makes a write dearer. */
  readonly longCache?: true;
  /** It goes in a batch. */
  readonly batch?: true;
}

/** What a provider said of one request. A count that it didn't give is left out. */
export interface UsageReport extends TokenDetails {
  readonly inputTokens?: number;
  readonly outputTokens?: number;
  /**
   * Replaces those of the request's terms that the provider did not grant.
   * @internal
   */
  readonly terms?: BillingTerms;
}

/** Leave to send one request. */
export interface Permit {
  /** The output cap that the request must carry, so that it stays within what was reserved. */
  readonly maxOutputTokens?: number;
  /** Reports, once, what the request used. */
  settle(used: UsageReport): void;
  /**
   * Present when the cap is June's own and not the user's. If the reply stopped at the cap, await
   * this after `settle`: it fails or halts the step, so that half an answer is never saved.
   */
  readonly cutShort?: () => Promise<never>;
}

/** The attempt that asks for a permit. */
export interface MeteredAttempt {
  readonly id: string;
  readonly signal: AbortSignal;
  /** Gives up the attempt's concurrency slot until `ready` resolves, then gets one back. */
  withoutSlot(ready: Promise<void>): Promise<void>;
  /** Aborts this attempt, lets the others that run finish, and then ends the run with `error`. */
  halt(error: Error): void;
}

/** What a provider's batch holds of the budget. */
export interface BatchReservation {
  /** How many of the requests fit, from the first on. */
  readonly count: number;
  /** What to save with the batch. */
  readonly reserved: Json;
  /** The output cap that a request without one must carry. */
  readonly cap?: number;
  /** Set if not even the first would fit once the running requests have ended. */
  readonly exceeded?: Error;
}

/** Replaces what a batch has reserved with what it has used. */
export interface BatchSettlement {
  /** Counts one request, and gives the `usage` for its step. */
  charge(used: UsageReport): Json;
  end(): void;
}

/** Counts what a run's model calls use, and holds them to its budget and rate limits. */
export interface Meter {
  /** An attempt begins. `carried` is what `finished` gave at the pause that it goes on from. */
  started(id: string, carried?: Json): void;
  admit(attempt: MeteredAttempt, request: ModelRequest): Promise<Permit>;
  tokensPerMinute(model: Pick<ModelRequest, "provider" | "model">): number;
  /** The step's attempt has had this `usage` in a batch, which the run has counted already. */
  attribute(id: string, usage: Json): void;
  /** Moves what step `id` has used to the steps that it did that for. */
  divide(id: string, among: readonly { id: string; weight: number }[]): void;
  /** Rate limits don't apply to a batch. Each request comes with the id of its step. */
  reserveBatch(requests: readonly { id: string; request: ModelRequest }[]): BatchReservation;
  settleBatch(reserved: Json): BatchSettlement;
  /** An attempt is over, so a permit that it has not settled never will be. */
  stopped(id: string): void;
  /** The `usage` to save with the step's entry or pause, if its attempt made any request. */
  finished(id: string): Json | undefined;
  /** The step's saved entry has this `usage`. */
  found(id: string, usage: Json | undefined): void;
  /** The step was reused, which has saved what its entry had used. */
  reused(id: string): void;
  usage(): RunUsage;
  /** What the step has used in this start of the run or, if it was reused, what it had cost. */
  usageOf(id: string): Usage | undefined;
  /** The sum of `usageOf` over the steps whose ids start with `prefix`, which is a scope's. */
  usageUnder(prefix: string): Usage;
  /** For a plan: takes each step that would run, with the `usage` of its old entry if any. */
  forecast(previousUsages: ReadonlyMap<string, Json | undefined>): PlanUsage;
}
