import { loadSdk } from "../../temporal/sdk.js";
import { temporalWorker } from "../../temporal/worker.js";
import { defineCommand } from "../command.js";
import { withWorkerOptions, workerFlags } from "../serving.js";
import { note } from "../view/text.js";

export const command = defineCommand({
  args: ["<file>..."],
  flags: {
    address: {
      value: "<host:port>",
      help: "The Temporal server (default: $TEMPORAL_ADDRESS, or 127.0.0.1:7233)",
    },
    namespace: {
      value: "<name>",
      help: "Its namespace (default: $TEMPORAL_NAMESPACE, or default)",
    },
    "task-queue": { value: "<name>", help: "The queue to take runs from (default: june)" },
    tls: { help: "Connect with TLS, as $TEMPORAL_API_KEY also does" },
    ...workerFlags,
  },
  run: ([files], flags) =>
    withWorkerOptions(files, flags, async (options, announce) => {
      const { env } = process;
      const { DefaultLogger, Runtime } = await loadSdk(() => import("@temporalio/worker"));
      Runtime.install({
        logger: new DefaultLogger("WARN"),
        telemetryOptions: { logging: { forward: {} } },
      });
      const worker = await temporalWorker({
        ...options,
        address: flags.address ?? (env.TEMPORAL_ADDRESS || undefined),
        namespace: flags.namespace ?? (env.TEMPORAL_NAMESPACE || undefined),
        apiKey: env.TEMPORAL_API_KEY || undefined,
        tls: flags.tls,
        taskQueue: flags["task-queue"],
      });
      announce();
      await worker.stopped;
      note("Stopped. Unfinished runs go on with other workers.");
    }),
});
