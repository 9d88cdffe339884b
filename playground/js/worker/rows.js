// The rows of one table at one moment.

import { describe, fingerprint } from "./text.js";

/** @import { Change, Row, Update } from "./types.js" */

/** Past this the oldest rows are no longer shown, so that an endless table needs no endless memory. */
export const MAX_ROWS = 100_000;
/** Larger tables stay in the order of arrival, because sorting them after each epoch would hold the run back. */
const MAX_SORTED_ROWS = 5000;

const collator = new Intl.Collator("en", { numeric: true });

/** @type {(a: any, b: any) => number} */
function compare(a, b) {
  if (a === b) return 0;
  if (a === null || b === null) return a === null ? -1 : 1;
  const isNumber = (/** @type {unknown} */ value) => typeof value === "number" || typeof value === "bigint";
  return isNumber(a) && isNumber(b) ? Number(a > b) - Number(a < b) : collator.compare(describe(a), describe(b));
}

/** By the columns from left to right, as `print` has them. @param {Change[]} changes */
export function sorted(changes) {
  if (changes.length > MAX_SORTED_ROWS) return changes;
  const keyed = changes.map((change) => ({ change, cells: Object.values(change.row ?? change.old ?? {}) }));
  keyed.sort((a, b) => a.cells.reduce((order, cell, at) => order || compare(cell, b.cells[at]), 0));
  return keyed.map(({ change }) => change);
}

/** @type {WeakMap<Update[], Change[]>} */
const paired = new WeakMap();

/** One epoch's updates, with each deletion joined to the insertion that replaces it; other deletions come first. @param {Update[]} updates */
export function changesOf(updates) {
  const known = paired.get(updates);
  if (known) return known;
  /** @type {Change[]} */
  const changes = [];
  /** @type {Map<string, Change>} */
  const open = new Map();
  for (const { id, row, diff } of updates) {
    const deletion = diff > 0 ? open.get(id) : undefined;
    if (deletion) deletion.row = row;
    else changes.push(diff > 0 ? { id, row } : { id, old: row });
    if (diff > 0) open.delete(id);
    else open.set(id, changes[changes.length - 1]);
  }
  const inOrder = sorted(changes).sort((a, b) => Number(b.row === undefined) - Number(a.row === undefined));
  paired.set(updates, inOrder);
  return inOrder;
}

export class Rows {
  /** Of all rows, kept or not. */
  count = 0;
  /** @type {Map<string, Row>} */
  #byId = new Map();
  /** Further rows with an id that is taken, as `removeRetractions` leaves them. @type {Map<string, Row[]>} */
  #twins = new Map();
  #twinCount = 0;

  get kept() {
    return this.#byId.size + this.#twinCount;
  }

  /** @param {string} id */
  get(id) {
    return this.#byId.get(id);
  }

  /** @param {Update[]} updates */
  apply(updates) {
    for (const { id, row, diff } of updates) this.#change(id, row, diff);
    this.#evict();
  }

  /** @param {Update[]} updates */
  undo(updates) {
    for (const { id, row, diff } of updates.toReversed()) this.#change(id, row, -diff);
  }

  /** In the order of arrival. */
  list() {
    const rows = Array.from(this.#byId, ([id, row]) => ({ id, row }));
    for (const [id, twins] of this.#twins) for (const row of twins) rows.push({ id, row });
    return rows;
  }

  /** @type {(id: string, row: Row, diff: number) => void} */
  #change(id, row, diff) {
    this.count += diff;
    for (let copy = 0; copy < Math.abs(diff); copy++) {
      if (diff < 0) this.#remove(id, row);
      else if (!this.#byId.has(id)) this.#byId.set(id, row);
      else {
        if (!this.#twins.get(id)?.push(row)) this.#twins.set(id, [row]);
        this.#twinCount++;
      }
    }
  }

  /** @type {(id: string, row: Row) => void} */
  #remove(id, row) {
    const twins = this.#twins.get(id);
    if (twins === undefined) return void this.#byId.delete(id);
    const print = fingerprint(row);
    const at = twins.findLastIndex((twin) => fingerprint(twin) === print);
    const [taken] = twins.splice(at, 1);
    if (at < 0) this.#byId.set(id, taken);
    if (twins.length === 0) this.#twins.delete(id);
    this.#twinCount--;
  }

  #evict() {
    for (const [id, twins] of this.#twins) {
      if (this.kept <= MAX_ROWS) break;
      this.#twinCount -= twins.splice(0, this.kept - MAX_ROWS).length;
      if (twins.length === 0) this.#twins.delete(id);
    }
    for (const id of this.#byId.keys()) {
      if (this.kept <= MAX_ROWS) break;
      this.#byId.delete(id);
    }
  }
}
