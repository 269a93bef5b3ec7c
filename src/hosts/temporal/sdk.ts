import { loadPeers } from "../../core/data/peers.js";

const PACKAGES = "@temporalio/client @temporalio/worker @temporalio/workflow @temporalio/activity";

/** Loads one of Temporal's packages, which only those who scale out have to install. */
export function loadSdk<T extends object>(load: () => Promise<T>): Promise<T> {
  return loadPeers("june/temporal", PACKAGES, load);
}
