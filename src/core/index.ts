export * from "./common.js";
export { defineWorkflow } from "./workflow/define.js";
export { plan } from "./workflow/plan.js";
export { June } from "./workflow/service.js";
export { workflow } from "./workflow/workflow.js";

// For writing your own kind of work.
export type { Key } from "./data/key.js";
export type { ModelRequest, Permit, UsageReport } from "./ports/meter.js";
export type { Json } from "./data/value.js";
export type { WaitRequest } from "./data/wait.js";
export { type Attempt, type Defaults, Pause } from "./ports/work.js";
export { toWork } from "./workflow/to-work.js";

// For writing your own store.
export type { CacheBackend, CacheChange, CacheRow } from "./ports/cache.js";
export type { Change, Row } from "./data/snapshot.js";
export type {
  FoundRun,
  ListedRun,
  PageQuery,
  RowSelection,
  RunRow,
  RunUpdate,
  StoreBackend,
} from "./ports/store-backend.js";
export { createStore } from "./store/create.js";

// For writing your own driver.
export type { Claim, ClaimChanges, Driver, Runtime } from "./ports/driver.js";
export { drive } from "./runtime/handle.js";
export { childScope, rootScope, type ScopeNode } from "./data/scope.js";
export type { Outline } from "./data/trace.js";

// For writing your own runtime.
export { machine, type MachineState } from "./machine/index.js";
export type { MachineCommand, MachineEvent } from "./machine/protocol.js";
export type { StepOutcome } from "./data/step.js";
