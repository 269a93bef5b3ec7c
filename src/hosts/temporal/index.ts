export type {
  Client,
  ClientRun,
  RunProgress,
  Schedule,
  StartOptions,
  Worker,
  WorkerRun,
  WorkerRunOptions,
} from "../fleet/types.js";
export { temporalClient } from "./client.js";
export type {
  TemporalClient,
  TemporalClientOptions,
  TemporalOptions,
  TemporalRun,
  TemporalWorker,
  TemporalWorkerOptions,
} from "./types.js";
export { temporalWorker } from "./worker.js";
