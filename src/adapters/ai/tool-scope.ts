import { quote, UsageError } from "../../core/data/errors.js";
import { digest } from "../../core/data/key.js";
import type { WorkflowContext } from "../../core/workflow/context.js";
import type { OpenScope } from "../../core/workflow/inner-steps.js";
import { storedIfPossible } from "./approvals.js";
import type { Loop } from "./loop.js";

/** The scope of one tool call that runs. It is only opened if the tool asks for it. */
export class ToolScope {
  readonly #loop: Loop;
  readonly #callId: string;
  readonly #input: unknown;
  readonly #notBusy: () => void;
  #scope: OpenScope | undefined;
  #hasReturned = false;

  constructor(loop: Loop, callId: string, input: unknown) {
    this.#loop = loop;
    this.#callId = callId;
    this.#input = input;
    this.#notBusy = loop.innerSteps.busy();
  }

  context(): WorkflowContext {
    if (this.#hasReturned) {
      throw new UsageError(
        `In step ${quote(this.#loop.attempt.id)}, stepContext was called after its tool had ` +
          "returned. Call it inside execute, and await every step before the tool returns.",
      );
    }
    return (this.#scope ??= this.#open()).context;
  }

  #open(): OpenScope {
    const loop = this.#loop;
    loop.throwIfOver();
    const scope = loop.innerSteps.open("Tool", this.#name(), loop.innerDefaults);
    this.#notBusy();
    loop.journal.begin(this.#callId, storedIfPossible(this.#input));
    // The run saves in order, so this is on disk before anything of the steps that follow.
    loop.save().catch(() => {});
    if (loop.call.stream) {
      loop.attempt.part?.({ type: "tool-steps", toolCallId: this.#callId, prefix: scope.prefix });
    }
    return scope;
  }

  /** Some servers number their calls, so the id alone would pass one call's steps to another. */
  #name(): string {
    const { journal } = this.#loop;
    const call = journal.toolCalls.find(({ toolCallId }) => toolCallId === this.#callId);
    const asked = JSON.stringify([journal.turn, this.#callId, call?.input]);
    return `${call?.toolName}-${digest(asked, 10)}`;
  }

  /** The tool has returned. Aborts what it left running, calls `save`, and awaits the step's slot. */
  async end(save: () => Promise<void>): Promise<void> {
    const { innerSteps } = this.#loop;
    const notBusy = innerSteps.busy();
    this.#hasReturned = true;
    this.#notBusy();
    this.#scope?.close();
    try {
      await save();
      await innerSteps.slot;
    } finally {
      notBusy();
    }
  }
}
