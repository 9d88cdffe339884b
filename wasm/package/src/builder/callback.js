// The rows that callbacks receive, and the forms in which callbacks answer.

import { Expression, expressionOf, made } from "./expression.js";
import { callable, isObject, kindOf, optionsOf } from "./plain.js";
import { Scope } from "./scope.js";
import { mistake, unknown } from "./site.js";

/** @typedef {Record<string, Expression>} Row */
/** The columns of a row, and its `of` in docs/builder-protocol.md. @typedef {{ names: string[], of: unknown }} Side */
/** @typedef {(...rows: Row[]) => unknown} Callback */
/** @typedef {string | Callback} Selector */

/**
 * @param {Side} side
 * @param {Expression[]} parts the arguments of a lookup
 * @param {Scope} [scope]
 * @returns {Row}
 */
export function rowOf({ names, of }, parts, scope) {
  const known = new Set(names);
  /** A spread asks for a column's descriptor just before its value, which nothing else does. */
  let spreading = /** @type {string | undefined} */ (undefined);
  const refuse = () => {
    throw mistake("a row cannot be changed; return the new columns from the callback");
  };
  return new Proxy(/** @type {Row} */ ({}), {
    get(_, name) {
      if (typeof name !== "string") return undefined;
      scope?.mustBeCurrent();
      if (!known.has(name) && (name !== "$id" || of === "window")) throw unknown("column", name, names);
      const column = new Expression({ column: name, of }, parts, scope);
      const spread = spreading === name;
      spreading = undefined;
      return spread ? column : made(column);
    },
    getOwnPropertyDescriptor(_, name) {
      if (typeof name !== "string" || !known.has(name)) return undefined;
      spreading = name;
      return { enumerable: true, configurable: true };
    },
    has: (_, name) => typeof name === "string" && known.has(name),
    ownKeys: () => names,
    set: refuse,
    deleteProperty: refuse,
  });
}

/**
 * @param {Callback} callback
 * @param {Side[]} sides
 * @param {Scope} scope
 */
function answerOf(callback, sides, scope) {
  return callable(callback, "the callback")(...sides.map((side) => rowOf(side, [], scope)));
}

/**
 * The one expression that a selector stands for.
 * @param {Selector} selector
 * @param {Side[]} sides
 * @returns {Expression}
 */
export function selected(selector, ...sides) {
  if (typeof selector !== "string" && typeof selector !== "function") {
    throw mistake(`expected a column name or a callback, not ${kindOf(selector)}`);
  }
  const callback = typeof selector === "string" ? (/** @type {Row} */ row) => row[selector] : selector;
  return Scope.run(
    (scope) => expressionOf(answerOf(callback, sides, scope)),
    (expression) => [expression],
  );
}

/**
 * The expressions of a callback that returns one, or an array of them.
 * @param {Callback} callback
 * @param {Side[]} sides
 * @returns {Expression[]}
 */
export function listed(callback, ...sides) {
  return Scope.run(
    (scope) => [answerOf(callback, sides, scope)].flat().map(expressionOf),
    (expressions) => expressions,
  );
}

/**
 * The columns of a callback that returns `{ name: expression }`.
 * @param {Callback} callback
 * @param {Side[]} sides
 * @returns {[string, Expression][]}
 */
export function namedColumns(callback, ...sides) {
  return Scope.run(
    (scope) => {
      const result = answerOf(callback, sides, scope);
      if (!isObject(result)) {
        throw mistake(
          `the callback must return an object, as in (row) => ({ name: row.name }), not ${kindOf(result)}`,
        );
      }
      return Object.entries(result).map(([name, value]) => [name, expressionOf(value)]);
    },
    (columns) => columns.map(([, expression]) => expression),
  );
}

/**
 * The options, with each of the named selectors replaced by its expression.
 * @param {unknown} given
 * @param {Record<string, Side>} selectors
 */
export function selecting(given, selectors) {
  const options = optionsOf(given);
  for (const [name, side] of Object.entries(selectors)) {
    if (options[name] !== undefined && options[name] !== null) options[name] = selected(options[name], side);
  }
  return options;
}
