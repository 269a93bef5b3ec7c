import { type ChildEnding, type ChildRequest, newChildWaitId } from "../data/child-link.js";
import { errorFrom, quote, UsageError } from "../data/errors.js";
import { type Key, keyFromParts, keyOf } from "../data/key.js";
import { checkStorable } from "../data/value.js";
import type { OwnAttempt } from "../ports/driver.js";
import { type Attempt, Pause, type Work } from "../ports/work.js";
import { isNamedWorkflow, type NamedWorkflow, type PropsArgument } from "./define.js";
import { deadline } from "./waits.js";

/**
 * Runs a named workflow and gives its value. On a worker it is a run of its own, which any
 * worker may take; anywhere else its steps join this run, under `id/`. It holds no slot, its waits
 * are answered through its parent, and it is cancelled with its step.
 */
export function child<P, T>(
  workflow: NamedWorkflow<P, T>,
  ...[props = {} as P]: PropsArgument<NoInfer<P>>
): Work<T> {
  if (!isNamedWorkflow(workflow)) {
    throw new UsageError(
      `child needs a named workflow, but got ${quote(workflow)}. defineWorkflow(name, ...) makes one.`,
    );
  }
  const key = (id: string): Key => {
    checkStorable(props, `The props of step ${quote(id)}`);
    return keyFromParts("child", { workflow: keyOf(workflow.name), props: keyOf(props) });
  };
  return {
    kind: "child",
    mode: "scope",
    // A resume goes over the child's steps again, and so finds the ones that have changed.
    keptFor: "run",
    key,
    async execute(attempt: OwnAttempt) {
      const value = await attempt.runChild(workflow.driver(props));
      // Nothing is saved here, but what would fail on a worker should fail on a laptop.
      checkStorable(value, `The result of step ${quote(attempt.id)}`);
      return value;
    },
    detach: (timeoutMs) => ({
      kind: "child",
      mode: "free",
      key,
      execute(attempt: OwnAttempt) {
        const request = {
          workflow: workflow.name,
          props,
          ...(attempt.final && { final: true as const }),
        };
        return awaitChild<T>(attempt, request, timeoutMs);
      },
    }),
  };
}

function awaitChild<T>(attempt: Attempt, request: ChildRequest, timeoutMs?: number): T | Pause {
  const [ending] = (attempt.resumed?.answers.values() ?? []) as Iterable<ChildEnding>;
  if (ending === undefined) {
    const wakeAt = deadline(attempt, timeoutMs);
    return new Pause([{ id: newChildWaitId(attempt), kind: "child", request, wakeAt }]);
  }
  if (ending.status === "done") return ending.value as T;
  throw errorFrom(ending.error);
}
