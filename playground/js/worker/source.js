// A generated table whose rows come when the timeline asks for them.

import { generate } from "../../notebooks/generate.js";

/** @import { Pace } from "../../notebooks/generate.js" */
/** @import { Table } from "./types.js" */

/** How many seconds a run of the cell's own, such as `collect`, gets: as many as outside the playground. */
const OWN_RUN_SECONDS = 60;

/** @type {WeakMap<Table, Source>} */
export const sources = new WeakMap();

export class Source {
  /** The sliders change it in place. @type {Pace} */
  pace = { rate: 0, disorder: 0 };
  #isClaimed = false;
  /** @type {number[]} */
  #asked = [];
  #wake = () => {};

  /** @param {Parameters<typeof generate>[0]} options @param {Parameters<typeof generate>[1]} makeRow */
  constructor(options, makeRow) {
    /** @type {Table} */
    this.table = generate(options, makeRow, (pace, start) => {
      this.pace = pace;
      return { [Symbol.asyncIterator]: () => this.#epochs(start()) };
    });
    sources.set(this.table, this);
  }

  /** The next run that starts is the timeline's. */
  claim() {
    [this.#isClaimed, this.#asked] = [true, []];
  }

  /** Sends the rows of the next so many seconds, as one epoch. @param {number} seconds */
  advance(seconds) {
    this.#asked.push(seconds);
    this.#wake();
  }

  /** @param {(seconds: number) => unknown[]} rowsFor */
  async *#epochs(rowsFor) {
    const [isTimeline, asked] = [this.#isClaimed, this.#asked];
    this.#isClaimed = false;
    for (let second = 0; !isTimeline; second++) {
      if (second === OWN_RUN_SECONDS) return;
      yield rowsFor(1);
    }
    for (;;) {
      const seconds = asked.shift();
      if (seconds === undefined) await new Promise((resolve) => (this.#wake = () => resolve(0)));
      else yield rowsFor(seconds);
    }
  }
}
