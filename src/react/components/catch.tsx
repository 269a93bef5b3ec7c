import { type ReactNode, useInsertionEffect, useRef, useState } from "react";
import { quote, UsageError } from "../../core/data/errors.js";
import { childScope } from "../../core/data/scope.js";
import { useEnclosing } from "../hooks/use-enclosing.js";
import { bookkeeping } from "../renderer/effects.js";
import { Branches } from "../tree/branches.js";
import { ErrorBoundary } from "../tree/error-boundary.js";
import { Host } from "../tree/host-element.js";

/** The props of `<Catch>`. */
export interface CatchProps {
  /** Renders in place of the children. `retry` runs the steps that failed or were aborted again. */
  readonly fallback: (error: unknown, retry: () => void) => ReactNode;
  readonly children?: ReactNode;
}

interface Caught {
  readonly error: unknown;
  readonly retry: () => void;
}

/** An error boundary for steps: if anything below it fails, it renders `fallback` instead. */
export function Catch({ fallback, children }: CatchProps): ReactNode {
  const enclosing = useEnclosing("<Catch>");
  if (typeof fallback !== "function") {
    throw new UsageError(
      `The fallback of <Catch> must be a function, (error, retry) => ..., but is ${quote(fallback)}.`,
    );
  }
  const [inside] = useState(() => ({
    ...enclosing,
    scope: childScope(enclosing.scope, { catches: true }),
  }));
  const { tree, scope } = inside;
  // What was caught, or else a key for this attempt.
  const [shown, show] = useState<Caught | number>(0);
  const attempts = useRef(0);
  // The one catch whose `retry` still acts.
  const latest = useRef<Caught>(undefined);
  useInsertionEffect(() => () => void (latest.current = undefined), bookkeeping());

  function onCatch(error: unknown): void {
    const caught: Caught = {
      error,
      retry() {
        if (latest.current !== caught) return;
        latest.current = undefined;
        tree.claims.retry(scope);
        show(++attempts.current);
      },
    };
    latest.current = caught;
    tree.runtime.report({ type: "Caught", scope, error });
    show(caught);
  }

  return (
    <Host type="Catch">
      {typeof shown === "number" ? (
        <ErrorBoundary key={shown} onCatch={onCatch}>
          <Branches within={inside}>{children}</Branches>
        </ErrorBoundary>
      ) : (
        <Fallback fallback={fallback} caught={shown} />
      )}
    </Host>
  );
}

/** A component of its own, so that `fallback` may use hooks. */
function Fallback({ fallback, caught }: CatchProps & { readonly caught: Caught }): ReactNode {
  const enclosing = useEnclosing("<Catch>");
  return <Branches within={enclosing}>{fallback(caught.error, caught.retry)}</Branches>;
}
