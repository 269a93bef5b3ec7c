import { clientOf } from "../fleet/client.js";
import type { Client, ClientOptions } from "../fleet/types.js";
import { embeddedFleet } from "./dispatcher.js";

/** A client for the workers that `createWorker`, `runDue` and `june serve` make on the same database. */
export function createClient(options: ClientOptions): Client {
  return clientOf(embeddedFleet(options));
}
