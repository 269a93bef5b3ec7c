import { type ReactNode, useInsertionEffect, useState } from "react";
import { quote } from "../../core/data/errors.js";
import { checkSpelling } from "../../core/data/fields.js";
import { checkId } from "../../core/data/limits.js";
import { checkPolicy, POLICY_FIELDS, type RetryPolicy, termsFor } from "../../core/data/retry.js";
import { childScope } from "../../core/data/scope.js";
import type { StepOutcome } from "../../core/data/step.js";
import { useEnclosing } from "../hooks/use-enclosing.js";
import { useOwnCompletion } from "../hooks/use-own-completion.js";
import { bookkeeping } from "../renderer/effects.js";
import { Branches } from "../tree/branches.js";
import { box, ErrorBoundary } from "../tree/error-boundary.js";
import { Host } from "../tree/host-element.js";

/** The props of `<Retry>`. */
export interface RetryProps extends RetryPolicy {
  /** Names the count of attempts, which survives a restart. */
  readonly id: string;
  /** Renders when there is to be no further attempt. Without it, the error goes on up. */
  readonly fallback?: (error: unknown) => ReactNode;
  readonly children?: ReactNode;
}

const PROPS = ["id", "fallback", "children", ...POLICY_FIELDS];
const BEGIN_AT_ONCE: StepOutcome = { ok: true, value: undefined };

/** Tries its children again when they fail, after a backoff that honours Retry-After and holds no slot. */
export function Retry(props: RetryProps): ReactNode {
  const { id, fallback, children, ...policy } = props;
  const enclosing = useEnclosing("<Retry>");
  const { claims, runtime } = enclosing.tree;
  const fullId = checkId(id, "<Retry>", enclosing.scope.prefix);
  checkSpelling(props, `<Retry> ${quote(fullId)} has no prop`, PROPS);
  checkPolicy(fullId, policy);

  const [scope] = useState(() => childScope(enclosing.scope, { catches: true }));
  // What the machine said last: to try or, as a failure, to give up. Undefined until it has.
  const [verdict, setVerdict] = useState(runtime.hasSavedCount(fullId) ? undefined : BEGIN_AT_ONCE);
  const inside = useOwnCompletion(
    { ...enclosing, scope },
    {
      onChange: (finished) => finished && claims.report({ type: "Completed", scope }),
    },
  );
  useInsertionEffect(
    () => {
      claims.report({ type: "Opened", scope, id: fullId, begun: !!verdict, notify: setVerdict });
      return () => claims.report({ type: "Closed", scope });
    },
    bookkeeping(claims, scope, fullId),
  );
  useInsertionEffect(
    () => (verdict ? undefined : inside.completion.keepOpen()),
    bookkeeping(inside, verdict),
  );

  function onCatch(error: unknown): void {
    claims.report({ type: "Caught", scope, error, terms: termsFor(error, policy, runtime.now()) });
    setVerdict(undefined);
  }

  return (
    <Host type="Retry" id={fullId} retry={scope}>
      {verdict?.ok && (
        <ErrorBoundary onCatch={onCatch}>
          <Branches within={inside}>{children}</Branches>
        </ErrorBoundary>
      )}
      {verdict?.ok === false && <GivenUp fallback={fallback} error={verdict.error} />}
    </Host>
  );
}

interface GivenUpProps extends Pick<RetryProps, "fallback"> {
  readonly error: unknown;
}

function GivenUp({ fallback, error }: GivenUpProps): ReactNode {
  const enclosing = useEnclosing("<Retry>");
  if (fallback === undefined) throw box(error);
  return <Branches within={enclosing}>{fallback(error)}</Branches>;
}
