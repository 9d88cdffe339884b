// A generated table whose rows come when the timeline asks for them.

import { generate } from "../../notebooks/generate.js";

/** @import { Pace } from "../../notebooks/generate.js" */
/** @import { Table } from "./types.js" */

/** How many seconds a run of the cell's own, such as `collect`, gets: as many as outside the playground. */
const OWN_RUN_SECONDS = 60;

/** @type {WeakMap<Table, Source>} */
export const sources = new WeakMap();

/** Lets one run's timeline say when a source gives rows. */
export class Tap {
  /** @type {number[]} */
  #asked = [];
  #wake = () => {};

  /** Sends the rows of the next so many seconds, as one epoch. @param {number} seconds */
  advance(seconds) {
    this.#asked.push(seconds);
    this.#wake();
  }

  async *[Symbol.asyncIterator]() {
    for (;;) {
      yield* this.#asked.splice(0);
      if (this.#asked.length === 0) await new Promise((resolve) => (this.#wake = () => resolve(0)));
    }
  }
}

export class Source {
  /** The sliders change it in place. @type {Pace} */
  pace = { rate: 0, disorder: 0 };
  /** Set while the timeline's run is starting. @type {Tap | undefined} */
  tap;

  /** @param {Parameters<typeof generate>[0]} options @param {Parameters<typeof generate>[1]} makeRow */
  constructor(options, makeRow) {
    /** @type {Table} */
    this.table = generate(options, makeRow, (pace, start) => {
      this.pace = pace;
      return { [Symbol.asyncIterator]: () => epochs(this.tap ?? Array(OWN_RUN_SECONDS).fill(1), start()) };
    });
    sources.set(this.table, this);
  }
}

/** @param {Tap | number[]} lengths @param {(seconds: number) => unknown[]} rowsFor */
async function* epochs(lengths, rowsFor) {
  for await (const seconds of lengths) yield rowsFor(seconds);
}
