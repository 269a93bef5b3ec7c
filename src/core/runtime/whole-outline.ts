// What the runtime adds to a driver's outline: its steps' facts, children's trees and backoffs.
import type { Outline, StepFacts } from "../data/trace.js";
import { backoffOf } from "../machine/backoff.js";
import { outcomeOf, statusOf } from "../machine/queries.js";
import type { Meter } from "../ports/meter.js";
import type { Actor } from "./actor.js";

export function factsOf(actor: Pick<Actor, "state">, meter?: Pick<Meter, "usageOf">): StepFacts {
  return {
    statusOf: (id) =>
      statusOf(actor.state, id) ?? (actor.state.phase === "ended" ? "aborted" : undefined),
    outcomeOf: (id) => outcomeOf(actor.state, id),
    usageOf: (id) => meter?.usageOf(id),
  };
}

/** `root` with what runs inside each step under it, and each backoff under its retry. */
export function wholeOutline(
  root: Outline,
  actor: Pick<Actor, "state">,
  outlineUnder: (stepId: string) => Outline[] | undefined,
): Outline {
  function addedTo({ id, step, retry }: Outline): Outline[] | undefined {
    if (id !== undefined && step) return outlineUnder(id);
    const backoff = retry && backoffOf(actor.state, retry)?.hold;
    return backoff && [{ type: "Sleep", id: backoff.id, step: { kind: backoff.kind } }];
  }

  function complete(node: Outline): Outline {
    const added = addedTo(node);
    return added === undefined && node.children === undefined ? node : withChildren(node, added);
  }

  function withChildren(node: Outline, added: Outline[] = []): Outline {
    function* inside(): Generator<Outline> {
      for (const each of added) yield complete(each);
      for (const each of node.children ?? []) yield complete(each);
    }
    return { ...node, children: { [Symbol.iterator]: inside } };
  }

  return complete(root);
}
