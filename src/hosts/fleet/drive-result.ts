import type { ErrorInfo } from "../../core/data/errors.js";
import { brief } from "../../core/history/format.js";

/** How a worker left a run. It is small, since it passes through Temporal. */
export type DriveResult =
  | { readonly status: "waiting"; readonly wakeAt?: number }
  | { readonly status: "done" }
  | { readonly status: "failed" | "aborted"; readonly error: ErrorInfo };

export function endedWith(
  status: "done" | "failed" | "aborted",
  error: ErrorInfo = { name: "Error", message: status },
): DriveResult {
  return status === "done" ? { status } : { status, error: brief(error) };
}
