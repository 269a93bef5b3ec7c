import { RunLockedError } from "../../core/data/errors.js";
import type { RunState } from "../../core/ports/run-queues.js";
import type { HostLease, OpenOptions, Store } from "../../core/ports/store.js";
import { hasEnded } from "../../core/store/runs.js";
import type { Floor, Place } from "./floor.js";
import { type Job, jobOf } from "./job.js";
import { mustGoAlone } from "./poison.js";

/** Which run to take, and from whom. */
export interface Taking extends Pick<OpenOptions, "takeover" | "onLost"> {
  readonly runId: string;
  /** If this gives false for a run that has not ended, `takeRun` rejects with `RunLockedError`. */
  readonly onlyIf?: (run: RunState) => boolean;
}

/** A run that a worker holds. */
export interface TakenRun {
  readonly lease: HostLease;
  /** As it was before it was taken. */
  readonly run: RunState;
  readonly job: Job;
  readonly place: Place;
  readonly isAlone: boolean;
}

/**
 * Takes the run, unless it has ended or is gone. It waits for its place first: a death while it
 * held the run would count against that.
 */
export async function takeRun(
  store: Store,
  floor: Floor,
  { runId, onlyIf = () => true, ...options }: Taking,
): Promise<TakenRun | undefined> {
  for (let isAlone = false; ; isAlone = true) {
    const place = await floor.enter({ alone: isAlone });
    let run: RunState | undefined;
    let refusal: "ended" | "unwanted" | "not alone" | undefined;
    function judge(found: RunState | undefined): typeof refusal {
      run = found;
      if (!run || hasEnded(run.status) || !jobOf(run.input)) return "ended";
      if (!onlyIf(run)) return "unwanted";
      return mustGoAlone(run) && !isAlone ? "not alone" : undefined;
    }
    try {
      const lease = await store.open(runId, { ...options, onlyIf: (it) => !(refusal = judge(it)) });
      return { lease, run: run as RunState, job: run?.input as Job, place, isAlone };
    } catch (error) {
      place.leave();
      if (!(error instanceof RunLockedError)) throw error;
      if (refusal === "ended") return undefined;
      if (refusal !== "not alone") throw error;
    }
  }
}
