import { type ReactNode, version } from "react";
import createReconciler from "react-reconciler";
import { UsageError } from "../../core/data/errors.js";
import { shareDispatcher } from "./fiber-internals.js";
import { hostConfig } from "./host-config.js";
import type { FiberRoot } from "./root-internals.js";

/** The pinned reconciler was made for this React, and works with its later minor versions. */
const [MAJOR, MINOR] = [19, 3];

interface Reconciler {
  createContainer(...args: unknown[]): FiberRoot;
  updateContainer(element: ReactNode, root: FiberRoot): void;
  updateContainerSync(element: ReactNode, root: FiberRoot): void;
  flushSyncWork(): void;
  flushPassiveEffects(): boolean;
}

let shared: Reconciler | undefined;

/** One reconciler serves all runs: with one each, they would read each other's context values. */
export function reconciler(): Reconciler {
  if (shared === undefined) {
    checkReactVersion();
    shareDispatcher();
    shared = createWithoutStacks();
  }
  return shared;
}

/** React makes a few errors to keep. Their stacks would hold the first run, and all its results. */
function createWithoutStacks(): Reconciler {
  const { stackTraceLimit } = Error;
  // An assignment would throw where `Error` is frozen.
  Reflect.set(Error, "stackTraceLimit", 0);
  try {
    return (createReconciler as unknown as (config: object) => Reconciler)(hostConfig);
  } finally {
    Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
  }
}

function checkReactVersion(): void {
  const [major, minor = 0] = version.split(".").map(Number);
  if (major === MAJOR && minor >= MINOR) return;
  throw new UsageError(
    `June's components need React ${MAJOR}.${MINOR} or a later ${MAJOR}.x, but this is React ${version}. ` +
      `Run npm install react@${MAJOR}, or write the workflow as a function with june/core.`,
  );
}
