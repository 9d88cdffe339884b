// Turns JavaScript values into plain ones, the only kind that a host has to convert.

import { mistake, unknown } from "./site.js";

/** @typedef {import("./host.d.ts").Plain} Plain */

const MAX_DEPTH = 128;
/** Shared parts count each time, so that a small graph cannot unfold without end. */
const MAX_PARTS = 2 ** 22;

let parts = 0;

/**
 * Whether it is written as `{ … }`, in this realm or another.
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
export function isObject(value) {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Names a value's kind in a message. @param {unknown} value */
export function kindOf(value) {
  if (value === null || value === undefined) return String(value);
  const kind = typeof value !== "object" ? typeof value : isObject(value) ? "object" : value.constructor.name;
  return `${/^[aeio]/i.test(kind) ? "an" : "a"} ${kind}`;
}

/**
 * Copies a value. `undefined` becomes null, or in an object is left out. Throws a `TypeError` without a site.
 * @param {unknown} value
 * @returns {Plain}
 */
export function plain(value) {
  parts = 0;
  return plainAt(value, 0);
}

/**
 * @param {any} value
 * @param {number} depth
 * @returns {Plain}
 */
function plainAt(value, depth) {
  if (++parts > MAX_PARTS) throw new TypeError(`a value has more than ${MAX_PARTS} parts`);
  switch (typeof value) {
    case "number":
    case "boolean":
      return value;
    case "string":
      if (!value.isWellFormed()) throw new TypeError("the text holds half of a surrogate pair");
      return value;
    case "bigint":
      if (BigInt.asIntN(64, value) !== value) throw new TypeError(`${value} does not fit in 64 bits`);
      return value;
    case "undefined":
      return null;
    case "function":
      throw new TypeError("expected a value, not a function; are the parentheses of a call missing?");
  }
  if (value === null) return null;
  if (value instanceof Uint8Array) return new Uint8Array(value);
  if (value instanceof Date) {
    if (Number.isNaN(value.getTime())) throw new TypeError("the Date is invalid");
    return value.toISOString();
  }
  if (depth === MAX_DEPTH) throw new TypeError(`a value nests more than ${MAX_DEPTH} levels deep`);
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) {
    const items = [];
    for (const item of /** @type {unknown[]} */ (value)) items.push(plainAt(item, depth + 1));
    return items;
  }
  if (!isObject(value)) throw new TypeError(`${kindOf(value)} cannot be a value in a table`);
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(entries.map(([key, item]) => [plainAt(key, depth), plainAt(item, depth + 1)]));
}

/** `plain`, for what the user passes while building. @param {unknown} value */
export function argument(value) {
  try {
    return plain(value);
  } catch (error) {
    throw mistake(/** @type {Error} */ (error).message);
  }
}

/**
 * A copy of an options object, without the options that are undefined.
 * @param {unknown} options
 * @param {string[]} [valid] only for options that the engine never sees; it refuses the others itself
 * @returns {Record<string, any>}
 */
export function optionsOf(options = {}, valid) {
  if (!isObject(options)) throw mistake(`options are an object, not ${kindOf(options)}`);
  const entries = Object.entries(options).filter(([, value]) => value !== undefined);
  for (const [name] of entries) if (valid && !valid.includes(name)) throw unknown("option", name, valid);
  return Object.fromEntries(entries);
}

/**
 * @template T
 * @param {T} value
 * @param {string} what
 * @returns {T}
 */
export function callable(value, what) {
  if (typeof value !== "function") throw mistake(`${what} must be a function, not ${kindOf(value)}`);
  return value;
}

/** @type {(value: unknown, what: string) => string} */
export function text(value, what) {
  if (typeof value !== "string") throw mistake(`${what} must be text, not ${kindOf(value)}`);
  return value;
}
