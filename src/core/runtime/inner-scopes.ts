import { checkId } from "../data/limits.js";
import { childScope } from "../data/scope.js";
import type { Outline } from "../data/trace.js";
import type { InnerScope, Runtime } from "../ports/driver.js";
import type { ParentStep } from "./child-driver.js";

/** The scopes that steps have opened for steps of their own, as a model call does for a tool call. */
export class InnerScopes {
  readonly #runtime: Runtime;
  /** By the id of the step, then by its own: the latest outline of each, which stays for the trace. */
  readonly #outlines = new Map<string, Map<string, Outline>>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  open({ id: stepId, scope, final }: ParentStep, type: string, name: string): InnerScope {
    const id = checkId(name, `A ${type}`, `${stepId}/`);
    const outline: Outline[] = [];
    const siblings = this.#outlines.get(stepId) ?? new Map<string, Outline>();
    this.#outlines.set(stepId, siblings.set(id, { type, id, children: outline }));
    const inner = { ...childScope(scope, { under: id, final }), ofStep: true } as const;
    return { runtime: this.#runtime, scope: inner, outline };
  }

  outlineOf(stepId: string): Outline[] | undefined {
    const outlines = this.#outlines.get(stepId);
    return outlines && [...outlines.values()];
  }
}
