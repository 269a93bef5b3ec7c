export type {
  Client,
  ClientOptions,
  ClientRun,
  RunProgress,
  Schedule,
  StartOptions,
  Worker,
  WorkerOptions,
  WorkerRun,
  WorkerRunOptions,
} from "../fleet/types.js";
export { createClient } from "./client.js";
export { createWorker, runDue, type RunDueOptions } from "./worker.js";
