import { faultLog } from "../../worker/fault-log.js";
import { createWorker } from "../../worker/worker.js";
import { defineCommand } from "../command.js";
import { portFlag, portOf, withInspector } from "../inspector.js";
import { withWorkerOptions, workerFlags } from "../serving.js";
import { stopSignal } from "../signals.js";
import { note, oneLine } from "../view/text.js";

export const command = defineCommand({
  args: ["<file>..."],
  flags: { ...portFlag, ...workerFlags },
  async run([files], flags) {
    portOf(flags);
    await withWorkerOptions(files, flags, (options, announce) => {
      const stopped = stopSignal();
      return withInspector(options.store, flags, async (announceInspector) => {
        const onError = faultLog((line) => note(oneLine(line)));
        const worker = await createWorker({ ...options, onError });
        announceInspector();
        announce();
        await Promise.race([stopped, worker.stopped]);
        note("Stopping once the running steps have finished. Another Ctrl-C ends them.");
        await worker.stop();
        note("Stopped. Unfinished runs go on when a worker is back.");
      });
    });
  },
});
