// Rows as users hold them, and columns as they cross to the engine.

import { kindOf, plain } from "./plain.js";

/** @typedef {import("./host.d.ts").Plain} Plain */
/** @typedef {Record<string, any>} Row */

/** Such an object would be read as a row of nulls. @param {object} row */
const hidesItsContent = (row) => row instanceof Promise || row instanceof Map || row instanceof Set;

/**
 * The named fields of the rows, as plain columns. What cannot be read is reported, and left null.
 * @param {any[]} rows
 * @param {string[]} names
 * @param {(row: number, message: string) => void} report
 * @returns {Plain[][]}
 */
export function columnsOf(rows, names, report) {
  const columns = names.map(() => new Array(rows.length));
  const inherited = names.map((name) => name in Object.prototype);
  for (let at = 0; at < rows.length; at++) {
    let row = rows[at];
    if (typeof row !== "object" || row === null || Array.isArray(row) || hidesItsContent(row)) {
      report(at, `a row is an object, not ${kindOf(row)}`);
      row = {};
    }
    let column = 0;
    // While the fields come in the schema's order, this reads them several times faster than by name.
    for (const name in row) {
      if (column === names.length || name !== names[column]) break;
      const cell = row[name];
      if (
        typeof cell === "string"
          ? !cell.isWellFormed()
          : typeof cell !== "number" && typeof cell !== "boolean"
      )
        break;
      columns[column++][at] = cell;
    }
    for (; column < names.length; column++) {
      const name = names[column];
      try {
        columns[column][at] = plain(inherited[column] && !Object.hasOwn(row, name) ? null : row[name]);
      } catch (error) {
        columns[column][at] = null;
        report(at, `field ${JSON.stringify(name)}: ${/** @type {Error} */ (error).message}`);
      }
    }
  }
  return columns;
}

/** For each table's names, a row of nulls in which even `__proto__` is an own field. @type {WeakMap<string[], Row>} */
const blanks = new WeakMap();

/**
 * The first `count` rows of the columns, of which there may be more than `names`.
 * @param {unknown[][]} columns
 * @param {string[]} names
 * @param {number} count
 * @returns {Row[]}
 */
export function rowsOf(columns, names, count) {
  let blank = blanks.get(names);
  // Parsing gives an object with its fields inline, which is what makes its copies small and quick.
  if (blank === undefined)
    blanks.set(names, (blank = JSON.parse(`{${names.map((name) => `${JSON.stringify(name)}:null`)}}`)));
  const rows = new Array(count);
  for (let at = 0; at < count; at++) {
    /** @type {Row} */
    const row = { ...blank };
    for (let column = 0; column < names.length; column++) row[names[column]] = columns[column][at];
    rows[at] = row;
  }
  return rows;
}
