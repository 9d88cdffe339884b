// User functions and reducers. Code that works on groups is wrapped here, so that the engine only ever calls
// a function on plain arguments.

import { applied } from "./expression.js";
import { argument, callable, isObject, kindOf, optionsOf } from "./plain.js";
import { Handle } from "./record.js";
import { check } from "./site.js";

/** @typedef {import("./record.js").Callback} Callback */
/** @typedef {[values: unknown[], diff: number][]} Changes */

/**
 * @param {Callback} fn
 * @param {unknown} [given]
 */
export function udf(fn, given) {
  const handle = new Handle(callable(fn, "the first argument"));
  const own = optionsOf(given);
  // A cache or a checkpoint that outlives the script must not serve a function that has changed.
  const options = argument(own.cache || own.deterministic ? { source: String(fn), ...own } : own);
  check({ op: "function", options });
  return (/** @type {unknown[]} */ ...args) => applied({ function: handle, options }, args);
}

/** @type {(fn: Callback, ...args: unknown[]) => unknown} */
export const apply = (fn, ...args) => udf(fn)(...args);

/** @type {(fn: Callback, returns: unknown, ...args: unknown[]) => unknown} */
export const applyWithType = (fn, returns, ...args) => udf(fn, { returns })(...args);

/**
 * Makes a function that has to answer at once and with something: a missing `return` must not pass for null.
 * @param {Callback} fn
 * @param {string} name
 * @returns {Callback}
 */
function answering(fn, name) {
  callable(fn, name);
  return (...args) => {
    const result = fn(...args);
    if (result === undefined || result instanceof Promise)
      throw new Error(`${name} returned ${kindOf(result)}`);
    return result;
  };
}

/** A session's `predicate`. @param {Callback} predicate */
export function merging(predicate) {
  const merges = answering(predicate, "predicate");
  return new Handle((/** @type {unknown} */ a, /** @type {unknown} */ b) => Boolean(merges(a, b)));
}

/** The `acceptor` of `deduplicate`. @param {Callback} acceptor */
export function accepting(acceptor) {
  const accepts = answering(acceptor, "acceptor");
  return new Handle((/** @type {unknown[]} */ last, /** @type {unknown[]} */ values) =>
    values.flatMap((value, position) => {
      if (last.length > 0 && !accepts(value, last[0])) return [];
      last = [value];
      return [position];
    }),
  );
}

/**
 * @param {string} reducer
 * @param {(state: any, changes: Changes) => unknown} step
 * @param {unknown} given
 * @param {object} [more]
 */
function custom(reducer, step, given, more) {
  const options = argument({ returns: "any", ...optionsOf(given, ["returns"]), ...more });
  const head = { reducer, function: new Handle(step), options };
  return (/** @type {unknown[]} */ ...args) => applied(head, args);
}

/**
 * @param {Callback} fn
 * @param {unknown} [options]
 */
function statefulSingle(fn, options) {
  const next = answering(fn, "the function of statefulSingle");
  /** @type {(state: unknown, changes: Changes) => unknown} */
  const step = (state, changes) => {
    for (const [values, diff] of changes) {
      if (diff < 0) throw new Error("statefulSingle cannot take a deletion");
      for (let copy = 0; copy < diff; copy++) state = next(state, ...values);
    }
    return state;
  };
  return custom("statefulSingle", step, options);
}

/**
 * @param {Callback} fn
 * @param {unknown} [options]
 */
function statefulMany(fn, options) {
  return custom("statefulMany", answering(fn, "the function of statefulMany"), options);
}

/**
 * @param {unknown} methods
 * @param {unknown} [options]
 */
function udfReducer(methods, options) {
  const names = ["fromRow", "update", "computeResult", "neutral", "retract"];
  const given = optionsOf(methods, names);
  const [fromRow, update, computeResult, neutral, retract] = names.map((name, position) =>
    position < 3 || name in given ? answering(given[name], name) : undefined,
  );
  /** @type {(held: unknown[], changes: Changes) => unknown} */
  const step = (held, changes) => {
    let accumulator = held.length > 0 ? held[0] : neutral?.();
    for (const [values, diff] of changes) {
      for (let copy = 0; copy < Math.abs(diff); copy++) {
        const one = fromRow?.(values);
        accumulator = accumulator === undefined ? one : (diff > 0 ? update : retract)?.(accumulator, one);
      }
    }
    return [accumulator, computeResult?.(accumulator)];
  };
  return custom("udfReducer", step, options, retract && { retract: true });
}

/** @param {string} reducer */
const builtIn =
  (reducer) =>
  (/** @type {unknown[]} */ ...args) =>
    applied(
      args.length > 1 && isObject(args.at(-1)) ? { reducer, options: argument(args.pop()) } : { reducer },
      args,
    );

const BUILT_IN =
  "any argmax argmin avg count countDistinct earliest latest max min sum unique tuple sortedTuple ndarray";

export const reducers = Object.freeze({
  ...Object.fromEntries(BUILT_IN.split(" ").map((name) => [name, builtIn(name)])),
  statefulSingle,
  statefulMany,
  udfReducer,
});
