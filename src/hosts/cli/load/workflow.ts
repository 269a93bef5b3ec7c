import { basename } from "node:path";
import type { ComponentType } from "react";
import { UsageError } from "../../../core/data/errors.js";
import { isAsyncFunction } from "../../../core/data/promises.js";
import { drive, type RunHandle } from "../../../core/runtime/handle.js";
import type { RunOptions } from "../../../core/runtime/options.js";
import { acceptEdits } from "../../../core/workflow/accept.js";
import {
  defineWorkflow,
  isNamedWorkflow,
  type NamedWorkflow,
  type WorkflowWithProps,
} from "../../../core/workflow/define.js";
import { type Plan, type PlanOptions, planWith } from "../../../core/workflow/plan.js";
import type { Job } from "../job.js";
import { loadModule } from "./module.js";

/** A workflow with its props, under whichever driver it is written for. */
export interface Workflow {
  run(options: RunOptions): RunHandle;
  plan(options: PlanOptions): Promise<Plan>;
  accept(
    options: Parameters<typeof acceptEdits>[1],
    ids?: readonly string[],
  ): Promise<Plan["edited"]>;
}

/** Loads a job's default export: a named workflow, or anything that `defineWorkflow` takes. */
export async function loadWorkflow({ file, props }: Job): Promise<Workflow> {
  const { default: exported } = await loadModule(file);
  if (exported === undefined) {
    throw new UsageError(
      `${file} needs a default export: a component, or an async function (ctx, props).`,
    );
  }
  const { driver } = await asWorkflow(basename(file), exported);
  return {
    run: (options) => drive(driver(props), options),
    plan: (options) => planWith(driver(props), options),
    accept: (options, ids) => acceptEdits(driver(props), options, ids),
  };
}

async function asWorkflow(name: string, exported: unknown): Promise<NamedWorkflow<Job["props"]>> {
  if (isNamedWorkflow(exported)) return exported;
  if (isAsyncFunction(exported)) {
    return defineWorkflow(name, exported as WorkflowWithProps<object, unknown>);
  }
  // React is slow to load and picks its build as it does, so it is loaded on need, after .env.
  const react = await import("../../../react/define-workflow.js");
  return react.defineWorkflow(name, exported as ComponentType<object>);
}
