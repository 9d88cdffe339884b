// The recent epochs, and every table's rows at one of them. Scrubbing undoes and redoes updates.

import { Rows } from "./rows.js";

/** @import { Epoch, Table } from "./types.js" */

const MAX_EPOCHS = 1000;
const MAX_UPDATES = 200_000;

/** @param {Epoch} epoch */
const weightOf = (epoch) => [...epoch.updates.values()].reduce((sum, updates) => sum + updates.length, 0);

export class History {
  /** The number of the epoch that is shown, counted from 1. */
  position = 0;
  /** The number of the newest epoch. */
  last = 0;
  /** @type {Epoch[]} */
  #epochs = [];
  #weight = 0;
  /** @type {Map<Table, Rows>} */
  #rows = new Map();

  /** The number of the oldest epoch that is kept. */
  get first() {
    return Math.min(this.last, this.last - this.#epochs.length + 1);
  }

  /** @type {(number: number) => Epoch | undefined} */
  epoch(number) {
    return this.#epochs[number - this.first];
  }

  get current() {
    return this.epoch(this.position);
  }

  /** The kept epochs up to the one that is shown. */
  get past() {
    return this.#epochs.slice(0, this.position - this.first + 1);
  }

  /** @param {Table} table */
  rowsOf(table) {
    const rows = this.#rows.get(table) ?? new Rows();
    this.#rows.set(table, rows);
    return rows;
  }

  /** Shows the new epoch if the one before it was shown. @param {Epoch} epoch */
  add(epoch) {
    this.#epochs.push(epoch);
    this.#weight += weightOf(epoch);
    if (this.position === this.last++) this.seek(this.last);
    while ((this.#epochs.length > MAX_EPOCHS || this.#weight > MAX_UPDATES) && this.first < this.position) {
      this.#weight -= weightOf(this.#epochs.splice(0, 1)[0]);
    }
  }

  /** @param {number} wanted */
  seek(wanted) {
    const position = Math.max(this.first, Math.min(this.last, wanted));
    while (this.position < position) {
      this.epoch(++this.position)?.updates.forEach((updates, table) => this.rowsOf(table).apply(updates));
    }
    while (this.position > position) {
      this.epoch(this.position--)?.updates.forEach((updates, table) => this.rowsOf(table).undo(updates));
    }
  }
}
