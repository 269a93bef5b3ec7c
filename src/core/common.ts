// What both `june` and `june/core` export.
export {
  AnswerRejectedError,
  BudgetExceededError,
  DuplicateStepIdError,
  type ErrorInfo,
  errorInfo,
  JuneError,
  LimitExceededError,
  RunLockedError,
  RunNotFoundError,
  SnapshotError,
  StepTimeoutError,
  StoreError,
  UnstorableValueError,
  UsageError,
  WaitTimeoutError,
} from "./data/errors.js";
export type { NamedWorkflow } from "./workflow/define.js";
export { child } from "./workflow/child.js";
export type { RunEvent } from "./data/events.js";
export { keyOf } from "./data/key.js";
export type { StepStatus } from "./data/step.js";
export type { StepPart } from "./data/step-part.js";
export type { CacheOptions } from "./runtime/cache-option.js";
export type { RunOptions } from "./runtime/options.js";
export type { ObservedRun, Observer, ObserverHooks } from "./ports/observer.js";
export type { Plan, PlannedStep, PlanOptions } from "./workflow/plan.js";
export type { RetryPolicy } from "./data/retry.js";
export type { RunHandle } from "./runtime/handle.js";
export type { Outcome } from "./runtime/outcome.js";
export type { Snapshot, StepEntry } from "./data/snapshot.js";
export type { Budget, RateLimit, RateLimits } from "./spend/options.js";
export type { Price } from "./ports/prices.js";
export { type RateLimiter, sharedRateLimits } from "./spend/rate-limiter.js";
export type { PlanUsage, RunUsage, Usage, UsageBreakdown } from "./data/usage.js";
export { type SseEvent, type SseOptions, sseResponse } from "./runtime/sse.js";
export { memoryStore } from "./store/memory.js";
export type { CacheSize } from "./ports/cache.js";
export type { CodeTracker } from "./ports/code.js";
export type { CacheLimits, RunFilter, RunStatus, RunSummary, Store } from "./ports/store.js";
export type { Tags } from "./data/tags.js";
export type { TraceNode } from "./data/trace.js";
export type { AnswerOptions, BatchProgress, Decision, Wait } from "./data/wait.js";
export {
  approval,
  receive,
  type ReceiveOptions,
  sleep,
  type WaitOptions,
} from "./workflow/waits.js";
export type { StepFunction, StepInfo, StepOptions, Work } from "./ports/work.js";
export type { ScopeOptions, WorkflowContext, WorkflowFunction } from "./workflow/context.js";
