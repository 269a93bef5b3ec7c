import type { Store } from "../../core/ports/store.js";
import type { Client, ClientRun, Worker, WorkerOptions } from "../fleet/types.js";

/** Where a fleet is. Its clients and workers must all be given the same. */
export interface TemporalOptions {
  /** Keeps the runs. On more than one machine, that is a `postgresStore`. You close it. */
  readonly store: Store;
  /** The Temporal server's `host:port`. The default is `127.0.0.1:7233`. */
  readonly address?: string;
  /** The Temporal namespace. The default is `"default"`. */
  readonly namespace?: string;
  /** The task queue. The default is `"june"`. Each of its workers must serve all its workflows. */
  readonly taskQueue?: string;
  /** Connects with TLS: `true`, or the certificates as Temporal's SDK takes them. */
  readonly tls?: boolean | TlsOptions;
  /** An API key for the server. */
  readonly apiKey?: string;
}

/** Temporal's `TLSConfig`, written out so that these types compile without its packages. */
interface TlsOptions {
  readonly serverNameOverride?: string;
  readonly serverRootCACertificate?: Uint8Array;
  readonly clientCertPair?: { readonly crt: Uint8Array; readonly key: Uint8Array };
}

/** The options of `temporalClient`. */
export interface TemporalClientOptions extends TemporalOptions {
  /**
   * How long a worker may be silent before another takes its runs: 10,000 by default, and at least
   * 2,000. It counts from the last heartbeat, up to a quarter of it ago, so a step must block the
   * event loop for well under three quarters of it. A child has its parent's.
   */
  readonly takeoverMs?: number;
}

/** The options of `temporalWorker`. Its `takeoverMs` is for the runs that its schedules start. */
export interface TemporalWorkerOptions extends TemporalClientOptions, WorkerOptions {}

/** What `temporalClient` gives. */
export type TemporalClient = Client;

/** A run on a fleet. */
export type TemporalRun<T = unknown> = ClientRun<T>;

/** What `temporalWorker` gives. It also stops on SIGINT and SIGTERM. */
export type TemporalWorker = Worker;
