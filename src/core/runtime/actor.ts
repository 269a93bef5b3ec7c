import type { Ending } from "../data/ending.js";
import type { MachineCommand, Message } from "../machine/protocol.js";
import { awaitsIdle, hasNothingToDo } from "../machine/settling.js";
import { editableCopy, initialState, type State } from "../machine/state.js";
import { type Transition, transitionAt } from "../machine/transition.js";
import type { Clock } from "../ports/clock.js";
import { Mailbox } from "./mailbox.js";

/** A message, or a task that is run when the mailbox gets to it, and may give one. */
export type Posted = Message | (() => Message | void);

/** What an actor works with once its run is open. */
export interface ActorSetup {
  readonly clock: Clock;
  carryOut(command: MachineCommand): void;
  /** Whether the drivers have acted on all that they were told. */
  isIdle(): boolean;
  /** The run has nothing to do. Gives whether that has led to something, so that it must not end yet. */
  onLull(): boolean;
  /** Parks a stored run that would end in `state`, and gives whether the store agreed. */
  readonly park: ((state: State) => Promise<boolean>) | undefined;
}

/** The machine of one run, alive: it has the state, and takes messages from a mailbox, in order. */
export class Actor {
  readonly #mailbox = new Mailbox<Posted>();
  #state = initialState();
  #ended = false;
  #closed = false;
  #busy = 0;
  #lateFailure: Ending | undefined;

  /** Read it and let it go: the next message changes it. */
  get state(): State {
    return this.#state;
  }

  /** Whether the run has ended, or is about to: nothing more starts, and no boundary hears more. */
  get ended(): boolean {
    return this.#ended;
  }

  /** How a run that has ended turned out. */
  get ending(): Ending {
    return this.#lateFailure ?? (this.#state.ending as Ending);
  }

  /** Takes the state that the run had saved. Nothing is delivered before this. */
  load(state: State): void {
    this.#state = editableCopy(state);
  }

  send(posted: Posted): void {
    if (!this.#closed) this.#mailbox.post(posted);
    else if (typeof posted === "function") posted();
  }

  /** Whether `posted` still waits in the mailbox, with nothing behind it. */
  isLatest(posted: Posted): boolean {
    return this.#mailbox.latest === posted;
  }

  /** Sends what only matters to a run that is still going when the mailbox gets to it. */
  sendUnlessEnded(task: () => Message | void): void {
    this.send(() => (this.#ended ? undefined : task()));
  }

  end(ending: Ending): void {
    this.#endWith({ type: "End", ending });
  }

  fail(error: unknown): void {
    this.end({ status: "failed", error });
  }

  /** Fails the run for a fault of its store, which is no reason to withdraw anything. */
  interrupt(error: unknown): void {
    this.#endWith({ type: "Interrupted", error });
  }

  #endWith(message: Message): void {
    if (this.#ended) return;
    this.#ended = true;
    this.send(message);
  }

  /** Opening or closing the run has failed. Of several errors, the first counts. */
  overrule(error: unknown): void {
    const { ending } = this.#state;
    if (!(ending && "error" in ending)) this.#lateFailure ??= { status: "failed", error };
  }

  /** Keeps the run open until the function that it returns is called. */
  busy(): () => void {
    let held = true;
    this.#busy++;
    return () => {
      if (held && --this.#busy === 0) this.wake();
      held = false;
    };
  }

  /** Has another look at whether the driver is idle. */
  wake(): void {
    this.#mailbox.stir();
  }

  /** Delivers messages until the machine has ended the run and the mailbox is empty. */
  deliver(setup: ActorSetup): Promise<void> {
    return this.#mailbox.deliver({
      receive: (posted) => this.#receive(posted, setup),
      isDone: () => this.#state.phase === "ended",
      awaitsQuiet: () => awaitsIdle(this.#state),
      quiet: () => this.#offerIdle(setup).catch((error: unknown) => this.fail(error)),
    });
  }

  /** The mailbox will not be read again, so tasks are run on the spot from now on. */
  close(): void {
    this.#ended = this.#closed = true;
  }

  #receive(posted: Posted, setup: ActorSetup): void {
    try {
      const message = typeof posted === "function" ? posted() : posted;
      if (message) this.#commit(transitionAt(this.#state, message, setup.clock.now()), setup);
    } catch (error) {
      this.fail(error);
    }
  }

  /** The store has the last word on parking: if it refuses, this transition never happened. */
  async #offerIdle(setup: ActorSetup): Promise<void> {
    if (!setup.isIdle() || this.#ended) return;
    if (this.#busy === 0 && hasNothingToDo(this.#state) && setup.onLull()) return this.wake();
    const idle = { type: "Idle", busy: this.#busy > 0 } as const;
    const next = transitionAt(editableCopy(this.#state), idle, setup.clock.now());
    const parks = next.state.ending?.status === "waiting";
    if (parks && setup.park && !(await setup.park(next.state))) return;
    this.#commit(next, setup);
  }

  #commit({ state, commands }: Transition, setup: ActorSetup): void {
    this.#state = state;
    this.#ended ||= state.phase === "ended";
    for (const command of commands) {
      try {
        setup.carryOut(command);
      } catch (error) {
        this.fail(error);
      }
    }
  }
}
