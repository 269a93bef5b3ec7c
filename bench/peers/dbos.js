// DBOS, for bench/worker.js: runs from a queue with June's limit of 100 at once, and runs with no queue.
import { DBOS } from "@dbos-inc/dbos-sdk";

async function launch({ location, work, steps }) {
  async function chain() {
    let length = 0;
    for (let at = 0; at < steps; at++) {
      length += (await DBOS.runStep(work, { name: `step-${at}` })).length;
    }
    return length;
  }
  const workflow = DBOS.registerWorkflow(chain);
  DBOS.setConfig({
    name: "bench",
    systemDatabaseUrl: location,
    runAdminServer: false,
    enableOTLP: false,
  });
  await DBOS.launch();
  return workflow;
}

export async function queued(job) {
  const workflow = await launch(job);
  // By default it looks once a second, which would cap it at 100 runs a second.
  await DBOS.registerQueue("runs", { workerConcurrency: 100, minPollingIntervalMs: 50 });
  return async () => (await DBOS.startWorkflow(workflow, { queueName: "runs" })()).getResult();
}

export async function direct(job) {
  const workflow = await launch(job);
  return async () => (await DBOS.startWorkflow(workflow)()).getResult();
}
