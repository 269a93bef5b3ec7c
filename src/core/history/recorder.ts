import type { Edit } from "../data/code.js";
import type { Ending } from "../data/ending.js";
import { type ErrorInfo, errorInfo } from "../data/errors.js";
import type { RunEvent } from "../data/events.js";
import type { Outline, StepFacts } from "../data/trace.js";
import type { Clock } from "../ports/clock.js";
import type { FailedAttempt, ObserverHooks } from "../ports/observer.js";
import type { Work } from "../ports/work.js";
import { Bodies, type BodySource } from "./bodies.js";
import { type AttemptEnd, brief, type Cause, clip, DEFAULT_KIND, type Head } from "./format.js";
import { type Terms, withTerms } from "./terms.js";
import { pagesOf } from "./tree.js";
import { Writer } from "./writer.js";

/** How long an event may go unsaved, and so how much history a crash can lose. */
const FLUSH_MS = 250;
/** The rest between two saves of the tree, for each step in it, which keeps their cost linear. */
const REST_MS_PER_STEP = 0.4;
const MAX_PROMPT_LENGTH = 1_000_000;

/** What a recorder needs from its run. */
export interface RecordedRun extends BodySource {
  readonly clock: Clock;
  readonly facts: StepFacts;
  readonly terms: Terms;
  outline(): Outline;
  hasEnded(): boolean;
  /** Left out if the run's host saves its value. */
  readonly value?: () => unknown;
  fail(error: unknown): void;
}

/** A step that has begun, and has no outcome yet. */
interface Begun {
  kind?: string;
  readonly resumed?: true;
  /** The number of the attempt that runs now, if one does. */
  state: "starting" | "waiting" | "scope" | number;
  readonly startedAt: number;
}

/**
 * Keeps what the inspector shows. It logs only work that is done: a step that reuses its own result, stays
 * queued or goes on waiting is just in the tree, so a resume adds next to nothing for it.
 */
export class Recorder implements ObserverHooks {
  readonly bodies: Bodies;
  readonly #run: RecordedRun;
  readonly #writer: Writer;
  readonly #begun = new Map<string, Begun>();
  /** By id: what is wrong with its saved result, for each such step that has no outcome yet. */
  readonly #stale = new Map<string, Pick<Cause, "changed" | "reason">>();
  readonly #reused = new Map<string, readonly Edit[] | undefined>();
  #queued = 0;
  #attempts = 0;
  #cancelFlush: (() => void) | undefined;
  /** Set during the rest before the tree is saved, and while it is. */
  #cancelRest: (() => void) | undefined;
  #treeIsStale = false;
  #savingTree: Promise<unknown> | undefined;

  constructor(run: RecordedRun, head: Head) {
    this.#run = run;
    this.bodies = new Bodies(run, head.starts + 1);
    const amended = withTerms(head, run.terms);
    this.#writer = new Writer(amended ?? head, (change) => run.save(change));
    this.#writer.log(["open", run.clock.now()]);
    // No crash may leave spend without its prices, or a run without its budget.
    if (amended) this.#writer.flush();
    this.#flushSoon();
  }

  onEvent(event: RunEvent): void {
    switch (event.type) {
      case "step.delta":
      case "step.part":
      case "run.settled":
        return;
      case "step.queued":
        this.#queued++;
        if (event.changed) this.#stale.set(event.id, { changed: event.changed });
        else if (event.reason === "expired" || event.reason === "edited") {
          this.#stale.set(event.id, { reason: event.reason });
        }
        break;
      case "step.reused":
        this.#reused.set(event.id, event.edited);
        this.#stale.delete(event.id);
        if (event.from === "cache") this.#writer.log(["cached", event.at, event.id]);
        break;
      case "step.started":
        this.#started(event);
        break;
      case "wait.requested":
        this.#end("waiting", event.at, event.wait.stepId);
        break;
      case "step.finished":
        this.#end("done", event.at, event.id);
        break;
      case "step.failed":
        if (event.replayed) break;
        this.#end("failed", event.at, event.id, event.error);
        break;
      case "step.aborted":
        this.#end("aborted", event.at, event.id);
        break;
      default:
    }
    this.#flushSoon();
  }

  around({ id, work }: { id: string; work: Work<unknown, unknown> }, execute: () => void): void {
    const step = this.#begun.get(id);
    if (step) step.kind = work.kind;
    // Each resume replays an unfinished scope, so it is only logged once it has an outcome.
    if (step && work.mode === "scope") step.state = "scope";
    else if (step) {
      const attempt = this.#logRun(id, step);
      if (this.#run.keepsPrompts && work.describe) this.#writer.prompt(attempt, askOf(work));
    }
    execute();
  }

  onFailure({ id, error, toolCalls }: FailedAttempt): void {
    const state = this.#begun.get(id)?.state;
    if (typeof state === "number") this.bodies.failed(state, error, toolCalls());
  }

  #started({ id, at, resumed }: Extract<RunEvent, { type: "step.started" }>): void {
    // A wait whose answer is there already ends its attempt without any event.
    if (resumed) this.#end("waiting", at, id);
    this.#begun.set(id, { kind: undefined, resumed, state: "starting", startedAt: at });
  }

  #logRun(id: string, step: Begun): number {
    const { resumed, startedAt } = step;
    const stale = this.#stale.get(id);
    const kind = step.kind === DEFAULT_KIND ? undefined : step.kind;
    const cause = kind || stale || resumed ? { kind, ...stale, resumed } : undefined;
    this.#writer.log(["run", startedAt, id, cause]);
    return (step.state = this.#attempts++);
  }

  #end(how: AttemptEnd, at: number, id: string, error?: ErrorInfo): void {
    const step = this.#begun.get(id);
    if (step?.state === "scope" && (how === "done" || how === "failed")) this.#logRun(id, step);
    const state = step?.state;
    if (how === "waiting") {
      this.#begun.set(id, { state: "waiting", startedAt: at });
    } else {
      this.#begun.delete(id);
      this.#stale.delete(id);
    }
    // A wait that the run's end cuts short may go on in the next start.
    const isWithdrawn = state === "waiting" && how === "aborted" && !this.#run.hasEnded();
    if (typeof state !== "number" && !error && !isWithdrawn) return;
    const usage = this.#run.facts.usageOf(id);
    const result = (error ?? usage) && { error: error && brief(error), usage };
    this.#writer.log([how, at, typeof state === "number" ? state : id, result]);
  }

  #flushSoon(): void {
    this.#cancelFlush ??= this.#run.clock.after(FLUSH_MS, () => {
      this.#cancelFlush = undefined;
      this.#writer.flush();
      this.#treeIsStale = true;
      this.#refreshTree();
    });
  }

  /** The rest comes first, so a large run that is over quickly saves its tree only once. */
  #refreshTree(): void {
    if (!this.#treeIsStale || this.#cancelRest) return;
    const steps = this.#queued + this.#reused.size;
    this.#cancelRest = this.#run.clock.after(steps * REST_MS_PER_STEP, () => {
      this.#treeIsStale = false;
      const saved = (): void => {
        this.#cancelRest = undefined;
        this.#refreshTree();
      };
      this.#savingTree = this.#saveTree().then(saved, (error: unknown) => this.#run.fail(error));
    });
  }

  async #saveTree(): Promise<void> {
    const pages = await pagesOf(this.#run.outline(), this.#run.facts, this.#reused);
    this.#writer.tree(pages);
  }

  /** No event ends the attempt of a step that waits for the steps inside it. */
  #logParked(): void {
    const { clock, facts } = this.#run;
    for (const [id, { state }] of this.#begun) {
      if (typeof state !== "number" || facts.statusOf(id) !== "waiting") continue;
      const usage = facts.usageOf(id);
      this.#writer.log(["waiting", clock.now(), state, usage && { usage }]);
    }
  }

  /** Saves all that is left. If the run turns out not to end after all, recording goes on. */
  async save(ending: Ending): Promise<void> {
    await this.stop();
    this.#logParked();
    if (ending.status === "done" && this.#run.value) this.bodies.returned(this.#run.value);
    const error = "error" in ending ? brief(errorInfo(ending.error)) : undefined;
    const closing = { status: ending.status, error, reused: this.#reused.size };
    this.#writer.log(["close", this.#run.clock.now(), closing]);
    await this.#saveTree().finally(() => this.#writer.flush());
  }

  /** Leaves no timer behind. */
  async stop(): Promise<void> {
    this.#cancelFlush?.();
    this.#cancelFlush = undefined;
    this.#treeIsStale = false;
    this.#cancelRest?.();
    await this.#savingTree;
    this.#cancelRest = undefined;
  }
}

/** A description is only for show, so one that fails or is huge must not cost the step. */
function askOf(work: Work<unknown, unknown>): string {
  try {
    const text = JSON.stringify(work.describe?.() ?? null);
    return text.length > MAX_PROMPT_LENGTH ? JSON.stringify(clip(text, MAX_PROMPT_LENGTH)) : text;
  } catch (error) {
    return JSON.stringify(`It could not be described: ${errorInfo(error).message}`);
  }
}
