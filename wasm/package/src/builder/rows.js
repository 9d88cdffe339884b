// Rows as users hold them, and columns as they cross to the engine.

import { kindOf, plain } from "./plain.js";

/** @typedef {import("./host.d.ts").Plain} Plain */
/** @typedef {Record<string, any>} Row */

/**
 * The named fields of the rows, as plain columns. What cannot be read is reported, and left null.
 * @param {any[]} rows
 * @param {string[]} names
 * @param {(row: number, message: string) => void} report
 * @returns {Plain[][]}
 */
export function columnsOf(rows, names, report) {
  let objects = rows;
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at];
    if (typeof row === "object" && row !== null && !Array.isArray(row)) continue;
    report(at, `a row is an object, not ${kindOf(row)}`);
    if (objects === rows) objects = rows.slice();
    objects[at] = {};
  }
  return names.map((name) => {
    const inherited = name in Object.prototype;
    const cells = new Array(objects.length);
    for (let at = 0; at < objects.length; at++) {
      const cell = inherited && !Object.hasOwn(objects[at], name) ? null : objects[at][name];
      try {
        cells[at] = typeof cell === "number" ? cell : plain(cell);
      } catch (error) {
        cells[at] = null;
        report(at, `field ${JSON.stringify(name)}: ${/** @type {Error} */ (error).message}`);
      }
    }
    return cells;
  });
}

/**
 * The first `count` rows of the columns, of which there may be more than `names`.
 * @param {unknown[][]} columns
 * @param {string[]} names
 * @param {number} count
 * @returns {Row[]}
 */
export function rowsOf(columns, names, count) {
  // Each row is a copy of this one, in which even `__proto__` is an own field.
  const blank = Object.fromEntries(names.map((name) => [name, null]));
  const rows = new Array(count);
  for (let at = 0; at < count; at++) {
    /** @type {Row} */
    const row = { ...blank };
    for (let column = 0; column < names.length; column++) row[names[column]] = columns[column][at];
    rows[at] = row;
  }
  return rows;
}
