// Joins of every kind. A join is one call, recorded at its `select`.

import { listed, namedColumns, selecting } from "./callback.js";
import { call } from "./expression.js";
import { optionsOf, text } from "./plain.js";
import { Fields } from "./record.js";

/** @typedef {import("./callback.js").Callback} Callback */
/** @typedef {import("./expression.js").Expression} Expression */
/**
 * @template Table
 * @typedef {{ sides: import("./callback.js").Side[], record(fields: Record<string, unknown>): Table }} Pair
 */

/**
 * @template Table
 * @param {Pair<Table>} pair
 * @param {string} kind
 * @param {unknown} on
 * @param {unknown} given
 */
export function joined({ sides, record }, kind, on, given) {
  const options = new Fields(selecting(given, { leftTime: sides[0], rightTime: sides[1] }));
  /** @type {Callback} */
  const byNames = (l, r) =>
    [on].flat().map((name) => call("eq", [l[text(name, "a column name")], r[String(name)]]));
  const conditions = listed(typeof on === "function" ? /** @type {Callback} */ (on) : byNames, ...sides);
  /** @param {Expression[]} filters */
  const result = (filters) => ({
    filter: (/** @type {Callback} */ callback) => result([...filters, ...listed(callback, ...sides)]),
    select: (/** @type {Callback} */ callback) =>
      record({
        kind,
        on: conditions,
        filters,
        columns: namedColumns(callback, ...sides),
        options,
      }),
  });
  return result([]);
}

/** @type {<Table>(pair: Pair<Table>, kind: string, options: unknown) => ReturnType<typeof joined<Table>>} */
export function joinedInTime(pair, kind, given) {
  const { on, ...options } = optionsOf(given);
  return joined(pair, kind, on ?? [], options);
}
