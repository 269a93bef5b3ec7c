/** Cuts one waiter's wait short. A ring that comes between two waits ends the next. */
export class Bell {
  #hasRung = false;
  #wake: (() => void) | undefined;

  ring(): void {
    this.#hasRung = true;
    this.#wake?.();
  }

  /** It always gives the event loop a turn, in which more rings can gather. */
  async wait(ms: number): Promise<void> {
    if (!this.#hasRung) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => (timer = setTimeout((this.#wake = resolve), ms)));
      clearTimeout(timer);
    }
    await new Promise(setImmediate);
    this.#hasRung = false;
  }
}
