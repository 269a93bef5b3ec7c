import type { ToolSet } from "ai";
import type { OwnAttempt } from "../../core/ports/driver.js";
import { InnerSteps } from "../../core/workflow/inner-steps.js";
import type { Call } from "./check.js";
import { Journal } from "./journal.js";
import { toolCallsSoFar } from "./result.js";
import type { Sdk } from "./sdk.js";

/** One attempt's run of the SDK's agent loop: what June's model and tool wrappers share. */
export class Loop {
  readonly sdk: Sdk;
  readonly attempt: OwnAttempt;
  readonly call: Call;
  readonly journal: Journal;
  readonly innerSteps: InnerSteps;
  /** What the calls inside its tools inherit. */
  readonly innerDefaults: Pick<Call, "model" | "sample">;
  /** The signal of the latest turn, which also carries the SDK's own timeouts. */
  signal: AbortSignal | undefined;
  /** The user's tools, as `prepareCall` left them. */
  tools: ToolSet | undefined;
  #failure: { error: unknown } | undefined;

  constructor(sdk: Sdk, attempt: OwnAttempt, call: Call) {
    this.call = call;
    this.sdk = sdk;
    this.attempt = attempt;
    this.journal = new Journal(attempt.resumed?.state);
    this.innerSteps = new InnerSteps(attempt);
    this.innerDefaults = { model: call.model, sample: call.sample };
    if (this.checkpoints) attempt.keepProgress?.();
    attempt.showToolCalls?.(() => toolCallsSoFar(this.journal));
  }

  /** Whether each tool call and its result are saved as they arrive. */
  get checkpoints(): boolean {
    return this.call.checkpoint === true || this.attempt.final || this.journal.hasInnerSteps;
  }

  /** Makes `error` the step's failure, whatever the SDK does with it. The first one counts. */
  fail(error: unknown): void {
    this.#failure ??= { error };
  }

  /** Runs June's own work inside the loop, where the SDK would wrap or swallow its error. */
  async vital<T>(work: () => T | PromiseLike<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      this.fail(error);
      throw error;
    }
  }

  /** Throws if the step has failed or was aborted, so that nothing more is started. */
  throwIfOver(): void {
    this.attempt.signal.throwIfAborted();
    if (this.#failure) throw this.#failure.error;
  }

  save(): Promise<void> {
    if (this.checkpoints) this.attempt.keepProgress?.();
    return this.vital(() => this.attempt.checkpoint(this.journal.state()));
  }
}
