// Takes a run, and stops dead in the middle of a Postgres transaction on it.
import { createStore } from "june/core";
import { PostgresBackend } from "../../../src/adapters/store/postgres/backend.js";
import { args, report } from "./report.js";

let armed = false;

class FreezingBackend extends PostgresBackend {
  override transact(runId, selection, decide) {
    return super.transact(runId, selection, (found) => {
      if (armed) {
        armed = false;
        report("freezing");
        process.kill(process.pid, "SIGSTOP");
      }
      return decide(found);
    });
  }
}

const lease = await createStore(new FreezingBackend(args.location)).open("run");
armed = true;
await lease.park([]).then(
  () => report("released"),
  ({ name }) => report("rejected", { name }),
);
