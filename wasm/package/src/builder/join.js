// Joins of every kind. A join is one call, recorded at its `select`.

import { listed, namedColumns, selecting } from "./callback.js";
import { call } from "./expression.js";
import { optionsOf, text } from "./plain.js";
import { Fields } from "./record.js";
import { derive, sideOf } from "./table.js";

/** @typedef {import("./callback.js").Callback} Callback */
/** @typedef {import("./expression.js").Expression} Expression */
/** @typedef {import("./table.js").Table} Table */

/**
 * @param {Table} left
 * @param {unknown} right
 * @param {string} kind
 * @param {unknown} on
 * @param {unknown} given
 */
export function joined(left, right, kind, on, given) {
  const sides = [sideOf(left), sideOf(right, 1)];
  const options = new Fields(selecting(given, { leftTime: sides[0], rightTime: sides[1] }));
  /** @type {Callback} */
  const byNames = (l, r) =>
    [on].flat().map((name) => call("eq", [l[text(name, "a column name")], r[String(name)]]));
  const conditions = listed(typeof on === "function" ? /** @type {Callback} */ (on) : byNames, ...sides);
  /** @param {Expression[]} filters */
  const result = (filters) => ({
    filter: (/** @type {Callback} */ callback) => result([...filters, ...listed(callback, ...sides)]),
    select: (/** @type {Callback} */ callback) =>
      derive("join", [left, right], {
        kind,
        on: conditions,
        filters,
        columns: namedColumns(callback, ...sides),
        options,
      }),
  });
  return result([]);
}

/** @type {(left: Table, right: unknown, kind: string, options: unknown) => ReturnType<typeof joined>} */
export function joinedInTime(left, right, kind, given) {
  const { on, ...options } = optionsOf(given);
  return joined(left, right, kind, on ?? [], options);
}
