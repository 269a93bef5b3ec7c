import truncate from "cli-truncate";
import { createLogUpdate } from "log-update";
import { serial } from "../../../core/data/promises.js";
import type { TraceNode } from "../../../core/data/trace.js";
import type { Decision, Wait } from "../../../core/data/wait.js";
import type { Progress } from "./progress.js";
import { askApproval } from "./prompt.js";
import { note, oneLine, paint } from "./text.js";
import { drawTree } from "./tree.js";
import type { View } from "./view.js";

const FRAME_MS = 100;
const MAX_TREE_HEIGHT = 30;

/** A tree that is redrawn in place, and that makes way for logs and questions. */
export class LiveView implements View {
  readonly onApproval = process.stdin.isTTY ? this.#ask.bind(this) : undefined;
  readonly #progress: Progress;
  readonly #screen = createLogUpdate(process.stderr, { showCursor: true });
  readonly #questions = new AbortController();
  readonly #oneAtATime = serial();
  #trace: (() => TraceNode) | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isAsking = false;

  constructor(progress: Progress) {
    this.#progress = progress;
  }

  readonly log = (text: string): void => {
    this.#screen.clear();
    note(text);
  };

  start(trace: () => TraceNode): void {
    this.#trace = trace;
    note(paint("dim", `run ${oneLine(this.#progress.runId)}`));
    this.#drawIn(FRAME_MS);
  }

  stopAsking(): void {
    this.#questions.abort();
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#screen.clear();
    if (this.#progress.isTrial) return;
    for (const line of this.#tree()) note(fit(line));
  }

  #drawIn(ms: number): void {
    this.#timer = setTimeout(() => {
      const startedAt = performance.now();
      if (!this.#isAsking) {
        this.#screen([...this.#tree(), this.#progress.status()].map(fit).join("\n"));
      }
      // A frame costs more as the run grows. Drawing gets a tenth of the time at most.
      this.#drawIn(Math.max(FRAME_MS, 10 * (performance.now() - startedAt)));
    }, ms).unref();
  }

  #tree(): string[] {
    const height = Math.min(MAX_TREE_HEIGHT, Math.max(2, (process.stderr.rows || 24) - 4));
    return this.#trace ? drawTree(this.#trace(), this.#progress.steps, height) : [];
  }

  /** Questions take turns, and the tree is put away while one is open. */
  #ask(wait: Wait, withdrawn: AbortSignal): Promise<Decision | undefined> {
    return this.#oneAtATime(async () => {
      const signal = AbortSignal.any([withdrawn, this.#questions.signal]);
      if (signal.aborted) return undefined;
      this.#isAsking = true;
      this.#screen.clear();
      return askApproval(wait, signal).finally(() => (this.#isAsking = false));
    });
  }
}

function fit(line: string): string {
  return truncate(line, (process.stderr.columns || 80) - 1);
}
