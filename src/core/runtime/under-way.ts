import type { AttemptRef, MachineCommand } from "../machine/protocol.js";
import { Register } from "../register.js";
import type { Announcer } from "./announcer.js";
import type { Claims } from "./claims.js";
import { Execution, type ExecutionHost } from "./execution.js";
import type { Inbox } from "./inbox.js";

/** What the attempts under way need from their run. */
export interface UnderWayHost extends ExecutionHost {
  readonly ended: boolean;
  readonly claims: Claims;
  readonly announcer: Announcer;
  readonly inbox: Inbox;
}

/** The executions and the alarms that the machine has asked for, and may yet abort. */
export class UnderWay {
  readonly #host: UnderWayHost;
  readonly #byAttempt = new Register<Pick<Execution, "abort" | "proceed">>();

  constructor(host: UnderWayHost) {
    this.#host = host;
  }

  start(command: Extract<MachineCommand, { type: "Start" }>): void {
    const host = this.#host;
    const claim = host.claims.get(command.holder);
    if (claim === undefined || host.ended) return;
    const { id, work } = claim;
    const execution = new Execution(host, command, claim.scope);
    this.#byAttempt.set(command.attempt, execution);
    host.announcer.around({ id, work }, () => execution.start(work));
  }

  /** The store's answers are read before the step wakes, so one that was given in time wins. */
  setAlarm({ id, attempt, wakeAt }: Extract<MachineCommand, { type: "Alarm" }>): void {
    const host = this.#host;
    const { fibers, inbox } = host;
    const wake = (): void => host.send({ type: "Woke", id, attempt });
    const cancel = fibers.after(wakeAt - fibers.now(), () => void inbox.read().then(wake));
    const abort = (): void => {
      this.#byAttempt.take(attempt);
      cancel();
    };
    this.#byAttempt.set(attempt, { abort, proceed: () => {} });
  }

  proceed({ attempt }: AttemptRef): void {
    this.#byAttempt.get(attempt)?.proceed();
  }

  abort({ attempt }: AttemptRef, reason: unknown): void {
    this.#byAttempt.get(attempt)?.abort(reason);
  }

  abortAll(): void {
    for (const each of this.#byAttempt.takeAll()) each.abort();
  }

  /** The execution has an outcome, so there is nothing left to abort. */
  forget({ attempt }: AttemptRef): void {
    this.#byAttempt.take(attempt);
  }
}
