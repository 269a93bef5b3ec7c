/** Long enough for the pace to mean something. */
const MIN_MS = 2000;

/**
 * Judges the time left by how fast the unfinished steps grow fewer. That holds for steps that lead
 * to others too, where counting those that have finished would not.
 */
export class TimeLeft {
  #from = { steps: 0, at: 0 };
  #fewest = 0;

  /** Takes in how many steps are unfinished `at` a time, and gives milliseconds if it can tell. */
  after(steps: number, at: number): number | undefined {
    const hasNewWork = steps > this.#fewest + 0.1 * this.#from.steps;
    if (hasNewWork) this.#from = { steps, at };
    this.#fewest = hasNewWork ? steps : Math.min(this.#fewest, steps);
    const [done, ms] = [this.#from.steps - steps, at - this.#from.at];
    return done > 0 && steps > 0 && ms >= MIN_MS ? (steps * ms) / done : undefined;
  }
}
