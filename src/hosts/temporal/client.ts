import { clientOf } from "../fleet/client.js";
import { Fleet, storeOf } from "../fleet/fleet.js";
import type { Client } from "../fleet/types.js";
import { TemporalDispatcher } from "./dispatcher.js";
import type { TemporalClientOptions } from "./types.js";

/** A client for the fleet on a task queue. It connects on first use. */
export function temporalClient(options: TemporalClientOptions): Client {
  return clientOf(new Fleet(storeOf(options, "june/temporal"), new TemporalDispatcher(options)));
}
