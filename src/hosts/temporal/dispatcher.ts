import type { Client, TLSConfig } from "@temporalio/client";
import { setTimeout as delay } from "node:timers/promises";
import { errorInfo, JuneError, quote, UsageError } from "../../core/data/errors.js";
import { closedWhileWaiting, type Dispatcher } from "../fleet/dispatcher.js";
import { type Ticket, WAKE_SIGNAL, WORKFLOW_TYPE } from "./protocol.js";
import { isOutage, retriesOf } from "./retry.js";
import { loadSdk } from "./sdk.js";
import type { TemporalClientOptions } from "./types.js";
import { workflowIdOf } from "./workflow-id.js";

type Sdk = typeof import("@temporalio/client");

const RETRY_MS = 1000;
const MIN_TAKEOVER_MS = 2000;
const MAX_LOOKS = 3;

/** What both of Temporal's kinds of connection take. */
export interface Target {
  readonly address: string;
  readonly tls: boolean | TLSConfig | undefined;
  readonly apiKey: string | undefined;
}

/** A task queue on a Temporal server, with one workflow for each run that has not ended. */
export class TemporalDispatcher implements Dispatcher {
  readonly queue: string;
  readonly readsStore = false;
  readonly takeoverMs: number;
  readonly namespace: string;
  readonly target: Target;
  #connecting: Promise<{ sdk: Sdk; client: Client }> | undefined;
  readonly #closing = new AbortController();

  constructor(options: TemporalClientOptions) {
    const { address = "127.0.0.1:7233", namespace = "default", taskQueue = "june" } = options;
    for (const [name, value] of Object.entries({ address, namespace, taskQueue })) {
      if (typeof value === "string" && value !== "") continue;
      throw new UsageError(
        `Temporal's ${name} must be a non-empty string, but is ${quote(value)}.`,
      );
    }
    const { takeoverMs = 10_000 } = options;
    if (!Number.isFinite(takeoverMs) || takeoverMs < MIN_TAKEOVER_MS) {
      throw new UsageError(
        `takeoverMs must be at least ${MIN_TAKEOVER_MS}, but is ${quote(takeoverMs)}.`,
      );
    }
    this.takeoverMs = takeoverMs;
    this.queue = taskQueue;
    this.namespace = namespace;
    this.target = { address, tls: options.tls, apiKey: options.apiKey };
  }

  /** Sees to it that the run is driven, whether or not it has a workflow. */
  async enqueue(runId: string, takeoverMs: number = this.takeoverMs): Promise<void> {
    const ticket: Ticket = { runId, takeoverMs };
    const { client } = await this.connect();
    try {
      await client.workflow.signalWithStart(WORKFLOW_TYPE, {
        workflowId: workflowIdOf(this.queue, runId),
        taskQueue: this.queue,
        args: [ticket],
        signal: WAKE_SIGNAL,
        workflowTaskTimeout: takeoverMs,
      });
    } catch (error) {
      if (!isWokenAlready(error)) throw error;
    }
  }

  /** Has the run driven if it has a workflow. */
  async wake(runId: string): Promise<void> {
    const { sdk, client } = await this.connect();
    try {
      await client.workflow.getHandle(workflowIdOf(this.queue, runId)).signal(WAKE_SIGNAL);
    } catch (error) {
      if (!(error instanceof sdk.WorkflowNotFoundError || isWokenAlready(error))) throw error;
    }
  }

  /** Resolves once the run has no open workflow, however that came about. It outlasts an outage. */
  async awaitEnd(runId: string, looks: number): Promise<void> {
    if (looks === MAX_LOOKS) throw stranded(runId);
    // Another client may be between its write to the store and its call to Temporal.
    if (looks > 0) await delay(RETRY_MS);
    const { sdk, client } = await this.connect();
    const handle = client.workflow.getHandle(workflowIdOf(this.queue, runId));
    for (; ; await delay(RETRY_MS)) {
      try {
        await handle.result();
        return;
      } catch (error) {
        if (error instanceof sdk.WorkflowFailedError) return;
        if (error instanceof sdk.WorkflowNotFoundError) return;
        if (this.#closing.signal.aborted) throw closedWhileWaiting(runId);
        if (!isOutage(sdk, error)) throw error;
      }
    }
  }

  /** Rejects if Temporal has given up on this attempt at an activity. */
  async confirm(taskToken: Uint8Array): Promise<void> {
    await (await this.connect()).client.activity.heartbeat(taskToken);
  }

  connect(): Promise<{ sdk: Sdk; client: Client }> {
    return (this.#connecting ??= this.#open().catch((error: unknown) => {
      // The server may be there by the next call.
      this.#connecting = undefined;
      throw error;
    }));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    const open = await this.#connecting?.catch(() => undefined);
    await open?.client.connection.close();
  }

  async #open(): Promise<{ sdk: Sdk; client: Client }> {
    const sdk = await loadSdk(() => import("@temporalio/client"));
    try {
      const connection = await sdk.Connection.connect({
        ...this.target,
        connectTimeout: 5000,
        interceptors: retriesOf(sdk, this.#closing.signal),
      });
      return { sdk, client: new sdk.Client({ connection, namespace: this.namespace }) };
    } catch (cause) {
      throw new JuneError(
        `Could not reach Temporal at ${this.target.address}: ${errorInfo(cause).message}. ` +
          'Check the address, or start a local server with "temporal server start-dev".',
        { cause },
      );
    }
  }
}

/**
 * Temporal refuses an execution's signals past a limit, 10,000 by default. `driveRun` begins on a short
 * history, so nearly all of those came since, and another `driveRun` is sure to follow.
 */
function isWokenAlready(error: unknown): boolean {
  const cause = error instanceof Error ? error.cause : undefined;
  return cause instanceof Error && cause.message.includes("limit for signal events");
}

function stranded(runId: string): JuneError {
  return new JuneError(
    `Run ${quote(runId)} has not ended, but Temporal has no open workflow for it: that was ` +
      "terminated, or never started. resume() starts one.",
  );
}
