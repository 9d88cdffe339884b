// The timeline's clock. Playing goes through the history first, and then asks the run for new epochs.

/** @import { Run } from "./run.js" */

export class Player {
  #isPlaying = true;
  #speed = 1;
  /** @type {Run | undefined} */
  #run;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  /** When the last epoch was due. */
  #due = 0;
  /** The run that is in the middle of a step. @type {Run | undefined} */
  #stepping;
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** @param {Run} [run] */
  attach(run) {
    this.#run = run;
    this.#restartClock();
  }

  /** @param {{ playing: boolean, speed: number }} settings */
  set({ playing, speed }) {
    [this.#isPlaying, this.#speed] = [playing, speed];
    this.#restartClock();
  }

  async step() {
    const run = this.#run;
    if (run === undefined || run === this.#stepping) return;
    const { history } = run;
    this.#stepping = run;
    if (history.position < history.last) history.seek(history.position + 1);
    else await run.tick();
    if (run === this.#stepping) this.#stepping = undefined;
    this.#onChange();
    if (run === this.#run) this.#schedule();
  }

  #restartClock() {
    this.#due = performance.now();
    this.#schedule();
  }

  #schedule() {
    clearTimeout(this.#timer);
    if (!this.#isPlaying || this.#run === undefined) return;
    const now = performance.now();
    // A slow epoch is made up for, so that the rate holds, but only for a second.
    const due = Math.max(this.#due + (1000 * this.#run.epochSeconds) / this.#speed, now - 1000);
    this.#timer = setTimeout(() => {
      this.#due = due;
      void this.step();
    }, due - now);
  }
}
