import { type ReactNode, useInsertionEffect, useLayoutEffect } from "react";
import { UsageError } from "../../core/data/errors.js";
import { checkSpelling } from "../../core/data/fields.js";
import { useEnclosing } from "../hooks/use-enclosing.js";
import { bookkeeping } from "../renderer/effects.js";

/** The props of `<Result>`. */
export interface ResultProps {
  readonly value: unknown;
}

/** Gives the run, or the closest `ctx.render`, its value. Only one may be rendered at a time. */
export function Result(props: ResultProps): ReactNode {
  const { value } = props;
  const { results } = useEnclosing("<Result>");
  checkSpelling(props, "<Result> has no prop", ["value"]);
  useInsertionEffect(
    () => {
      const result = { value };
      results.add(result);
      return () => void results.delete(result);
    },
    bookkeeping(results, value),
  );
  // By the layout phase, a <Result> that this one replaces is gone.
  useLayoutEffect(() => {
    if (results.size === 1) return;
    throw new UsageError(
      "Two <Result>s are rendered at once. Render one that holds both values, for example in the join of a <Parallel>.",
    );
  }, bookkeeping(results));
  return null;
}
