import { type ReactNode, useContext, useRef } from "react";
import { checkId } from "../../core/data/limits.js";
import { BusyTracker } from "../../core/workflow/busy-tracker.js";
import type { ScopeOptions, WorkflowContext } from "../../core/workflow/context.js";
import { Frame } from "../../core/workflow/frame.js";
import { contextOf } from "../../core/workflow/methods.js";
import { checkScope, openScope, scopeWork } from "../../core/workflow/scope-work.js";
import { DefaultsContext } from "./agent-context.js";
import { RenderOutlet } from "./ctx-render.js";
import { useEnclosing } from "./use-enclosing.js";
import { useStepBase } from "./use-step-base.js";

/** The `ctx` of `useWorkflow`, which can render components as well. */
export interface RenderContext extends WorkflowContext {
  /**
   * Renders `element` under scope `id`, and resolves with its `<Result>` once everything in it has
   * finished. It sees the React contexts that the closest June component above the hook sees.
   */
  render<T = unknown>(id: string, element: ReactNode): Promise<T>;
}

/**
 * Runs an async function as a part of the tree, with `id/` before its steps' ids. It suspends until
 * the function has returned. Like `useStep`, it doesn't start over when its closure changes.
 */
export function useWorkflow<T>(
  id: string,
  body: (ctx: RenderContext) => T | PromiseLike<T>,
  options: ScopeOptions = {},
): T {
  const enclosing = useEnclosing("useWorkflow");
  const defaults = useContext(DefaultsContext);
  const owner = useRef(null);
  const fullId = checkId(id, "useWorkflow", enclosing.scope.prefix);
  checkScope(fullId, body, options);

  const work = scopeWork(fullId, body, options, () => {
    const { runtime } = enclosing.tree;
    const tracker = new BusyTracker(runtime);
    const outlet = new RenderOutlet(enclosing);
    for (const claim of enclosing.branch.claims.get(fullId) ?? []) {
      if (!claim.outcome) claim.outlet = outlet;
    }
    const withRender = (frame: Frame): object => ({
      ...contextOf(frame, defaults),
      render: (scopeId: string, element: ReactNode) =>
        frame.guard(() =>
          outlet.render(frame, checkId(scopeId, "ctx.render", frame.scope.prefix), element),
        ),
    });
    const scope = openScope(runtime, enclosing.scope, fullId, options);
    const frame = new Frame({ runtime, tracker, contextOf: withRender }, scope, outlet.outline);
    return { frame, leave: () => tracker.finish() };
  });
  return useStepBase(enclosing, { type: "useWorkflow", id: fullId, work, role: "hook", owner })
    .result as T;
}
