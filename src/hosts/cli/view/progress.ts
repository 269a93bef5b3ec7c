import type { Edit } from "../../../core/data/code.js";
import { type ErrorInfo, errorInfo } from "../../../core/data/errors.js";
import type { RunEvent, RunReason } from "../../../core/data/events.js";
import type { RunUsage } from "../../../core/data/usage.js";
import {
  count,
  dollars,
  duration,
  oneLine,
  paint,
  showUsage,
  type Style,
  tokensOf,
} from "./text.js";
import { TimeLeft } from "./time-left.js";

/** The states of a step, in the order in which they deserve a place on a small screen. */
export const STATES = {
  failed: { mark: "✗", style: "red" },
  waiting: { mark: "?", style: "yellow" },
  running: { mark: "●", style: "cyan" },
  ran: { mark: "✓", style: "green" },
  aborted: { mark: "-", style: "dim" },
  cached: { mark: "=", style: "dim" },
  reused: { mark: "=", style: "dim" },
  queued: { mark: "·", style: "dim" },
  unstarted: { mark: "·", style: "dim" },
} as const satisfies Record<string, { mark: string; style: Style }>;

export type StepState = keyof typeof STATES;

export interface StepProgress {
  readonly id: string;
  state: StepState;
  /** When it entered that state. */
  readonly since: number;
  /** When its attempt began. A wait doesn't begin a new one. */
  startedAt?: number;
  kind?: string;
  why?: RunReason;
  tokens?: number;
  error?: ErrorInfo;
  /** What has been edited since its reused result was made. */
  edits?: readonly Edit[];
  /** Its failure is one that an earlier start saved. */
  isKept?: boolean;
  /** It waits for the steps inside it, and for no answer of its own. */
  awaitsSteps?: boolean;
}

const STATE_AFTER: Partial<Record<RunEvent["type"], StepState>> = {
  "step.queued": "queued",
  "step.started": "running",
  "step.reused": "reused",
  "step.finished": "ran",
  "step.failed": "failed",
  "step.aborted": "aborted",
  "wait.requested": "waiting",
};

const ENDINGS = { done: "green", waiting: "yellow", stopped: "yellow", failed: "red" } as const;

/** What a run's events have said so far. */
export class Progress {
  readonly runId: string;
  /** Most of a trial's steps will never start. */
  readonly isTrial: boolean;
  readonly steps = new Map<string, StepProgress>();
  /** The errors of the steps that are failed now, in the order in which they failed. */
  readonly #failures = new Map<string, ErrorInfo>();
  #startedAt = 0;
  #tokens = 0;
  #usd = 0;
  readonly #timeLeft = new TimeLeft();

  constructor(runId: string, isTrial = false) {
    this.runId = runId;
    this.isTrial = isTrial;
  }

  start(): void {
    this.#startedAt = Date.now();
  }

  /** Takes an event in, and gives the step whose state it changed. */
  record(event: RunEvent): StepProgress | undefined {
    const state = STATE_AFTER[event.type];
    const id = event.type === "wait.requested" ? event.wait.stepId : event.id;
    if (state === undefined || id === undefined) return undefined;
    if (event.type === "wait.requested" && event.wait.batch) return undefined;

    const before = this.steps.get(id);
    const step: StepProgress = {
      id,
      state,
      since: event.at,
      kind: "kind" in event ? event.kind : before?.kind,
      why: before?.why,
      startedAt: before?.startedAt,
    };
    if (before?.state === "queued" && state === "aborted") step.state = "unstarted";
    if (event.type === "step.started" && !event.resumed) step.startedAt = event.at;
    if (event.type === "step.reused") {
      if (event.from === "cache") step.state = "cached";
      step.edits = event.edited;
    }
    if (event.type === "step.queued") step.why = event;
    if (event.type === "step.failed") {
      step.error = event.error;
      step.isKept = event.replayed;
    }
    if (event.type === "step.finished" && event.usage) {
      step.tokens = tokensOf(event.usage);
      this.#usd += (event.usage.atLeast ?? event.usage).usd ?? 0;
    }
    this.#tokens += step.tokens ?? 0;
    this.steps.set(id, step);
    this.#failures.delete(id);
    if (step.error) this.#failures.set(id, step.error);
    return step;
  }

  /** The run has ended, so a step that still runs is parked on those inside it. Gives those steps. */
  park(): StepProgress[] {
    const parked = [...this.steps.values()]
      .filter(({ state }) => state === "running")
      .map(awaitingSteps);
    for (const step of parked) this.steps.set(step.id, step);
    return parked;
  }

  get failures(): ReadonlyMap<string, ErrorInfo> {
    return this.#failures;
  }

  get hasResults(): boolean {
    return this.idsOf("ran", "cached", "reused").length > 0;
  }

  /** The steps that were reused although their code has been edited. */
  get edited(): { id: string; edits: readonly Edit[] }[] {
    return [...this.steps.values()].flatMap(({ id, edits }) => (edits ? [{ id, edits }] : []));
  }

  idsOf(...states: StepState[]): string[] {
    return [...this.steps.values()]
      .filter(({ state }) => states.includes(state))
      .map(({ id }) => id);
  }

  /** The last step to fail with this error: an earlier one may have been caught. */
  stepThatThrew(thrown: unknown): string | undefined {
    const { name, message } = errorInfo(thrown);
    const failures = [...this.#failures];
    return failures.findLast(([, error]) => error.name === name && error.message === message)?.[0];
  }

  /** The line under the live tree. */
  status(): string {
    const over = this.steps.size - this.idsOf("queued", "running", "waiting").length;
    const filled = Math.floor((20 * over) / Math.max(1, this.steps.size));
    const bar = paint("green", "━".repeat(filled)) + paint("dim", "─".repeat(20 - filled));
    const left = this.#timeLeft.after(this.idsOf("queued", "running").length, Date.now());
    const facts = [
      `${count(over)}/${count(this.steps.size)}`,
      this.#elapsed(),
      count(this.#tokens, "token"),
      this.#usd > 0 && dollars(this.#usd),
      left !== undefined && !this.isTrial && `about ${duration(Math.max(left, 1000))} left`,
    ];
    return `${bar} ${facts.filter(Boolean).join(" · ")}`;
  }

  /** The last line: how the run ended, and what it did. */
  summary(ending: keyof typeof ENDINGS, { spent, saved }: RunUsage): string {
    const facts = [
      showCounts([...this.steps.values()]) || "no steps",
      spent.total.requests ? `used ${showUsage(spent.total)}` : "",
      saved.total.requests ? `saved ${showUsage(saved.total)}` : "",
    ];
    const heading = paint(ENDINGS[ending], `${ending} after ${this.#elapsed()}`);
    return `${heading}: ${facts.filter(Boolean).join(" · ")}`;
  }

  #elapsed(): string {
    return duration(Date.now() - this.#startedAt);
  }
}

/** No event says that a step has given up its slot for the steps inside it. */
export function awaitingSteps(step: StepProgress): StepProgress {
  return { ...step, state: "waiting", awaitsSteps: true };
}

/** As in "2 running, 40 ran". */
export function showCounts(steps: readonly StepProgress[]): string {
  const counts = new Map(Object.keys(STATES).map((state) => [state, 0]));
  for (const { state } of steps) counts.set(state, (counts.get(state) ?? 0) + 1);
  return [...counts].flatMap(([state, n]) => (n > 0 ? `${count(n)} ${state}` : [])).join(", ");
}

/** Why a step runs, as in "prompt changed". */
export function showReason({ reason, changed, corrected }: RunReason): string {
  if (corrected) return `${showReason({ reason, changed })}, replaces a correction`;
  if (changed?.length) return `${oneLine(changed.join(", "))} changed`;
  if (reason === "edited") return "code edited";
  return reason === "failed" ? "failed before" : reason;
}

/** What there is to say of a step besides its id and state. */
export function detailsOf(step: StepProgress): string {
  const { state, since, startedAt, why, tokens, error, isKept, awaitsSteps } = step;
  if (error) return oneLine(`${isKept ? "kept from before, " : ""}${error.name}: ${error.message}`);
  if (awaitsSteps) return "waits for its steps";
  if (state === "running") return duration(Date.now() - since);
  if (step.edits) return "made by older code";
  if (state !== "ran") return "";
  const details = [
    why && showReason(why),
    startedAt !== undefined && duration(since - startedAt),
    tokens && count(tokens, "token"),
  ];
  return details.filter(Boolean).join(", ");
}
