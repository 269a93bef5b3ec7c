export * from "./adapters/ai/index.js";
export * from "./core/common.js";
export { Agent, type AgentProps, useAgent } from "./react/components/agent.js";
export { Catch, type CatchProps } from "./react/components/catch.js";
export { Parallel, type ParallelProps } from "./react/components/parallel.js";
export { Result, type ResultProps } from "./react/components/result.js";
export { Retry, type RetryProps } from "./react/components/retry.js";
export { Scope, type ScopeProps } from "./react/components/scope.js";
export { Sequence, type SequenceProps } from "./react/components/sequence.js";
export { Step, type StepProps } from "./react/components/step.js";
export { Approval, type ApprovalProps, Sleep, type SleepProps } from "./react/components/waits.js";
export type { StepChildren } from "./react/hooks/use-step-node.js";
export { defineWorkflow } from "./react/define-workflow.js";
export { plan, run } from "./react/run.js";
export { useStep } from "./react/hooks/use-step.js";
export { type RenderContext, useWorkflow } from "./react/hooks/use-workflow.js";

// Under the react-server condition, "react" itself has few of these.
export {
  Component,
  createContext,
  useCallback,
  useContext,
  useEffect,
  useMemo,
  useReducer,
  useRef,
  useState,
  useSyncExternalStore,
} from "react";
