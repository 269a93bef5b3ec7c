import type { Fingerprint } from "../data/code.js";
import { quote, UsageError } from "../data/errors.js";
import type { Hold } from "../machine/protocol.js";
import type { Driver } from "../ports/driver.js";
import type { Store } from "../ports/store.js";
import { type Plan, type PlanOptions, planWith } from "./plan.js";

/**
 * Takes the saved results of edited steps to be those of today's code, and gives those steps. With
 * `ids`, it takes only these. It runs nothing, and rejects if somebody drives the run.
 */
export async function acceptEdits(
  driver: Driver<unknown>,
  options: PlanOptions & { readonly store: Store; readonly runId: string },
  ids?: readonly string[],
): Promise<Plan["edited"]> {
  const today = new Map<string, Fingerprint>();
  const onHold = ({ id, code }: Hold): void => {
    if (code && !today.has(id)) today.set(id, code);
  };
  const { edited } = await planWith(driver, { ...options, planListener: { onHold } });
  const editedIds = new Set(edited.map(({ id }) => id));
  const stray = ids?.find((id) => !editedIds.has(id));
  if (stray !== undefined) {
    throw new UsageError(
      `The code of step ${quote(stray)} has no edit to accept, so nothing was accepted. A plan lists the edited steps.`,
    );
  }
  const accepted = new Set(ids ?? editedIds);
  await options.store.recode(options.runId, new Map([...today].filter(([id]) => accepted.has(id))));
  return edited.filter(({ id }) => accepted.has(id));
}
