import { createContext } from "react";
import type { ScopeNode } from "../../core/data/scope.js";
import type { Runtime } from "../../core/ports/driver.js";
import type { BranchClaims } from "./branch-claims.js";
import type { Branch } from "./branch.js";
import type { Completion, Completions } from "./completion.js";
import type { OutcomeQueue } from "./outcome-queue.js";
import type { Previews } from "./previews.js";
import type { Suspensions } from "./suspensions.js";

/** What all the components of one run share. */
export interface Tree {
  readonly runtime: Runtime;
  readonly claims: BranchClaims;
  readonly completions: Completions;
  readonly outcomes: Pick<OutcomeQueue, "noteWidth">;
  readonly previews: Pick<Previews, "offer">;
  readonly suspensions: Suspensions;
  /** Looks at the tree again in the next turn of the event loop. */
  schedule(): void;
  /** Compares no commits, and renders no outcome, until `promise` has resolved. */
  pauseFor(promise: Promise<void>): void;
  /** Runs `task` to its end, with a pause of one turn of the event loop wherever it yields. */
  inSlices<R>(task: Iterator<void, R>, then: (result: R) => void): void;
}

/** The closest of each thing around a component. It stays the same for as long as that is mounted. */
export interface Enclosing {
  readonly tree: Tree;
  readonly branch: Branch;
  readonly scope: ScopeNode;
  /** What waits for all steps here to finish. */
  readonly completion: Completion | undefined;
  /** The mounted `<Result>`s of the run, or of a `ctx.render`. */
  readonly results: Set<{ readonly value: unknown }>;
}

export const EnclosingContext = createContext<Enclosing | undefined>(undefined);
