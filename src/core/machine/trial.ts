// A trial makes a few of the model calls that a run would, and starts no effect.
import { matches } from "../data/pattern.js";
import type { ScopeNode } from "../data/scope.js";
import { isModelCall } from "../data/step.js";
import type { Draft } from "./draft.js";
import type { LiveStep, State } from "./state.js";

export function isTrial({ config }: Pick<State, "config">): boolean {
  return config.trialTerms !== undefined;
}

/** Whether a trial keeps the step from starting. A call that has begun gets all that it needs. */
export function isWithheld(state: State, { hold, final, next }: LiveStep): boolean {
  const terms = state.config.trialTerms;
  if (terms === undefined || next?.type === "proceed" || hold.keptFor) return false;
  if (final || isInsideStep(hold.scope)) return final;
  return state.callsTried >= terms.calls || (isModelCall(hold) && !matches(terms.pattern, hold.id));
}

/** Counts a step that is about to start, if it is one of a trial's calls. */
export function countCall({ state }: Draft, { hold, next }: LiveStep): void {
  if (!isTrial(state) || next?.type === "proceed") return;
  if (isModelCall(hold) && !isInsideStep(hold.scope)) state.callsTried++;
}

function isInsideStep(scope: ScopeNode | undefined): boolean {
  return scope !== undefined && (scope.ofStep === true || isInsideStep(scope.parent));
}
