// Pulls an iterable into a run, no faster than the engine takes it.

import { columnsOf } from "./rows.js";
import { mistake } from "./site.js";

/** How many rows may wait in the engine. An empty epoch counts as one. */
const WINDOW = 4096;

/** Iterators give their items once, unlike the collections that make them. @type {WeakSet<object>} */
const started = new WeakSet();

export class Feed {
  #waiting = 0;
  #closed = false;
  #resume = () => {};
  /** @type {{ rows: number, sizes: number[], faults: [number, string][], columns: unknown[][] } | undefined} */
  #unsent;

  /**
   * @param {{ iterable: any, names: string[], toRow?: (item: any) => unknown }} source
   * @param {(kind: string, detail: any, columns: any[][]) => void} send
   */
  constructor(source, send) {
    this.source = source;
    this.send = send;
  }

  /** Sends every item, and then the end. */
  async pump() {
    const { iterable } = this.source;
    if (typeof iterable.next === "function") {
      if (started.has(iterable))
        throw mistake("an earlier run has used up this iterator; pass a new one, or an array");
      started.add(iterable);
    }
    if (Symbol.asyncIterator in iterable) {
      for await (const item of iterable) {
        this.#add(item);
        await this.#flush();
        if (this.#closed) return;
      }
    } else {
      for (const item of iterable) {
        this.#add(item);
        if (this.#waiting >= WINDOW) await this.#flush();
        if (this.#closed) return;
      }
    }
    await this.#flush();
    this.send("feedEnd", null, []);
  }

  /** @param {number} rows that the engine has taken */
  taken(rows) {
    this.#waiting -= rows;
    this.#resume();
  }

  /** The run is over: the iterator is closed at its next item. */
  close() {
    this.#closed = true;
    this.#resume();
  }

  /** Copies the item at once, because an iterator may reuse its objects. @param {unknown} item */
  #add(item) {
    const { names, toRow } = this.source;
    const rows = toRow ? [toRow(item)] : Array.isArray(item) ? item : [item];
    const unsent = (this.#unsent ??= { rows: 0, sizes: [], faults: [], columns: names.map(() => []) });
    const columns = columnsOf(rows, names, (row, message) =>
      unsent.faults.push([unsent.rows + row, message]),
    );
    columns.forEach((cells, column) => {
      for (const cell of cells) unsent.columns[column].push(cell);
    });
    unsent.rows += rows.length;
    unsent.sizes.push(rows.length);
    this.#waiting += Math.max(1, rows.length);
  }

  /** Sends what has been added, and waits until there is room for more. */
  async #flush() {
    if (this.#unsent === undefined) return;
    const { sizes, faults, columns } = this.#unsent;
    this.#unsent = undefined;
    this.send("feed", { sizes, faults }, columns);
    while (this.#waiting >= WINDOW && !this.#closed)
      await new Promise((resolve) => (this.#resume = () => resolve(0)));
  }
}
