import * as Context from "effect/Context";
import * as Effect from "effect/Effect";
import * as Layer from "effect/Layer";
import type * as Scope from "effect/Scope";
import { driveWith, type RunHandle } from "../runtime/handle.js";
import type { RunOptions } from "../runtime/options.js";
import type { Outcome } from "../runtime/outcome.js";
import type { WorkflowFunction } from "./context.js";
import { FunctionDriver } from "./workflow.js";

/** June's runtime as an Effect service. Steps keep the caller's services `R`, and its Clock. */
export class June extends Context.Service<
  June,
  {
    /** Runs a workflow. It fails with exactly what failed the run; interrupting it aborts the run. */
    workflow<T, R = never>(
      body: WorkflowFunction<T, R>,
      options?: RunOptions,
    ): Effect.Effect<Outcome<T>, unknown, R>;
    /** Starts a workflow and gives its handle. Closing the scope aborts the run. */
    start<T, R = never>(
      body: WorkflowFunction<T, R>,
      options?: RunOptions,
    ): Effect.Effect<RunHandle<T>, never, R | Scope.Scope>;
  }
>()("june/June") {
  /** Provides the service. `defaults`, such as a store, apply to every run that doesn't override them. */
  static layer(defaults: RunOptions = {}): Layer.Layer<June> {
    const start: June["Service"]["start"] = <T, R>(
      body: WorkflowFunction<T, R>,
      options?: RunOptions,
    ) =>
      Effect.acquireRelease(
        Effect.map(Effect.context<R>(), (services) =>
          driveWith(new FunctionDriver(body), { ...defaults, ...options }, { services }),
        ),
        (handle) =>
          Effect.promise(() => {
            handle.abort();
            return Promise.allSettled([handle]);
          }),
      );
    return Layer.succeed(June, {
      start,
      workflow: (body, options) =>
        Effect.scoped(
          Effect.flatMap(start(body, options), (handle) =>
            Effect.tryPromise({ try: () => handle, catch: (error) => error }),
          ),
        ),
    });
  }
}
