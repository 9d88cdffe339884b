// Calls a user function on a batch of rows. The engine has applied its options already.

import { ComponentFunction } from "./component.js";
import { plain } from "./plain.js";

/** @typedef {import("./host.d.ts").Plain} Plain */
/** @typedef {import("./host.d.ts").Request} Request */

/** @param {any} error */
export function messageOf(error) {
  try {
    const text = String(error);
    return text === "[object Object]" ? JSON.stringify(error) : text;
  } catch {
    return "a value that has no text was thrown";
  }
}

/** @param {any} value */
const isThenable = (value) => typeof value?.then === "function";

/**
 * Answers a `call` event: at once, unless the function gives promises.
 * @param {import("./record.js").Callback | ComponentFunction} fn
 * @param {import("./host.d.ts").Event} event
 * @returns {Request | Promise<Request>}
 */
export function answerCall(fn, { target, detail: { call, returns, rows, batched, fatal }, columns }) {
  if (fn instanceof ComponentFunction) {
    /** @param {import("./component.js").Outcome} outcome */
    const pass = ({ results, faults }) => ({
      kind: "results",
      target,
      detail: { call, returns, faults },
      columns: [results],
    });
    const outcome = fn.call(rows, columns, fatal);
    return outcome instanceof Promise ? outcome.then(pass) : pass(outcome);
  }
  /** @type {any[]} */
  let results = new Array(rows);
  /** @type {[row: number, message: string][]} */
  const faults = [];
  /** @type {PromiseLike<unknown>[]} */
  const pending = [];

  /** @type {(row: number, error: unknown) => void} */
  const fail = (row, error) => {
    results[row] = null;
    faults.push([row, messageOf(error)]);
  };
  /** @type {(row: number, result: unknown) => void} */
  const keep = (row, result) => {
    try {
      if (!isThenable(result)) results[row] = plain(result);
      else
        pending.push(
          Promise.resolve(result).then(
            (value) => keep(row, value),
            (error) => fail(row, error),
          ),
        );
    } catch (error) {
      fail(row, error);
    }
  };
  /** @param {unknown} error */
  const failAll = (error) => {
    results = new Array(rows);
    for (let row = 0; row < rows; row++) fail(row, error);
  };
  /** @param {any} column */
  const keepAll = (column) => {
    if (!Array.isArray(column) && !ArrayBuffer.isView(column))
      return failAll("with maxBatchSize, return an array");
    results = Array.from(/** @type {unknown[]} */ (column));
    results.forEach((result, row) => keep(row, result));
  };
  const reply = () => ({ kind: "results", target, detail: { call, returns, faults }, columns: [results] });
  const settled = () => (pending.length > 0 ? Promise.all(pending).then(reply) : reply());

  if (batched) {
    try {
      const column = fn(...columns);
      if (isThenable(column)) return Promise.resolve(column).then(keepAll).catch(failAll).then(settled);
      keepAll(column);
    } catch (error) {
      failAll(error);
    }
    return settled();
  }
  const [first, second] = columns;
  const arity = columns.length;
  for (let row = 0; row < rows; row++) {
    try {
      // The common cases allocate nothing and call nothing else, which matters in an interpreter.
      const result =
        arity === 1
          ? fn(first[row])
          : arity === 2
            ? fn(first[row], second[row])
            : fn(...cellsAt(columns, row));
      if (
        typeof result === "number" ||
        (typeof result === "string" ? result.isWellFormed() : typeof result === "boolean")
      ) {
        results[row] = result;
      } else keep(row, result);
    } catch (error) {
      fail(row, error);
    }
  }
  return settled();
}

/** @type {(columns: unknown[][], row: number) => unknown[]} */
const cellsAt = (columns, row) => columns.map((cells) => cells[row]);
