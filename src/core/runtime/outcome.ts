import { type ErrorInfo, errorInfo } from "../errors.js";
import { outcomeOf, pendingWaits, settledSteps, statusOf } from "../machine/queries.js";
import type { State } from "../machine/state.js";
import { rowsToSnapshot, type Snapshot } from "../snapshot.js";
import type { RunUsage } from "../spend/usage.js";
import { type StepFacts, toTrace, type TraceNode } from "../trace.js";
import type { Wait } from "../waits/wait.js";
import type { Driver } from "./driver.js";
import type { Engine } from "./engine.js";
import { nextTurn } from "./macrotask.js";

interface OutcomeDetails {
  /** The result of each step that finished or was reused in this run. */
  readonly steps: Record<string, unknown>;
  /** Each failure that was caught and that no retry mended. */
  readonly failed: Record<string, ErrorInfo>;
  /** Pass it to a later run to reuse this one's steps. */
  readonly snapshot: Snapshot;
  readonly trace: TraceNode;
  /** What this run's model calls used, and what reuse saved. */
  readonly usage: RunUsage;
  /** The waits that the run stopped for. */
  readonly waiting: readonly Wait[];
}

/** What a run resolves with. A `"waiting"` run goes on when it is run again. */
export type Outcome<T = unknown> = OutcomeDetails &
  (
    | { readonly status: "done"; readonly value: T }
    | { readonly status: "waiting"; readonly value: undefined }
  );

export function snapshotOf({ ledger }: Engine): Snapshot {
  return rowsToSnapshot(ledger.nonce, ledger.rows());
}

export function factsOf(engine: Engine): StepFacts {
  return {
    statusOf: (id) =>
      statusOf(engine.state, id) ?? (engine.state.phase === "ended" ? "aborted" : undefined),
    outcomeOf: (id) => outcomeOf(engine.state, id),
    usageOf: (id) => engine.meter.usageOf(id),
  };
}

export function traceOf(engine: Engine): TraceNode {
  return toTrace(engine.nests.graft(engine.driver.outline()), factsOf(engine));
}

/** The snapshot and the trace are as large as the run, so they are only built if they are read. */
export async function outcomeOfRun<T>(engine: Engine, driver: Driver<T>): Promise<Outcome<T>> {
  const { state } = engine;
  const { steps, failed } = await resultsOf(state);
  let snapshot: Snapshot | undefined;
  let trace: TraceNode | undefined;
  return {
    ...(state.ending?.status === "done"
      ? { status: "done", value: driver.value() }
      : { status: "waiting", value: undefined }),
    steps,
    failed,
    get snapshot() {
      return (snapshot ??= snapshotOf(engine));
    },
    get trace() {
      return (trace ??= traceOf(engine));
    },
    usage: engine.meter.usage(),
    waiting: pendingWaits(state),
  };
}

/** Entering this many results takes a few milliseconds. Then the event loop gets a turn. */
const SLICE_STEPS = 5000;

async function resultsOf(state: State): Promise<Pick<OutcomeDetails, "steps" | "failed">> {
  // With no prototype until they are filled, "__proto__" is an id like any other.
  const steps: Record<string, unknown> = Object.create(null);
  const failed: Record<string, ErrorInfo> = Object.create(null);
  let entered = 0;
  for (const step of settledSteps(state)) {
    if (++entered % SLICE_STEPS === 0) await nextTurn();
    if (step.status === "done") steps[step.id] = step.value;
    else failed[step.id] = errorInfo(step.error);
  }
  for (const record of [steps, failed]) Object.setPrototypeOf(record, Object.prototype);
  return { steps, failed };
}
