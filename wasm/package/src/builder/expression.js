// Expressions: recorded calls, which the engine types and evaluates.

import { argument, isObject, kindOf, optionsOf } from "./plain.js";
import { Scope } from "./scope.js";
import { mistake } from "./site.js";

const MAX_DEPTH = 256;
/** A shared part counts each time, as it does in the engine. */
const MAX_SIZE = 100_000;

const METHODS = `add sub mul div floorDiv mod pow neg abs matmul eq ne lt le gt ge and or xor not
  isNull isNotNull at get asInt asFloat asString asBool`.split(/\s+/);

export class Expression {
  /**
   * @param {Record<string, any>} head the fields of docs/builder-protocol.md, apart from its parts
   * @param {Expression[]} parts its arguments, or those of its lookup
   * @param {Scope} [scope] the callback whose row it is a column of
   */
  constructor(head, parts = [], scope = undefined) {
    this.head = head;
    this.parts = parts;
    this.scope = scope;
    /** @type {number} */
    this.depth = 1;
    /** @type {number} */
    this.size = 1;
    for (const part of parts) {
      this.depth = Math.max(this.depth, part.depth + 1);
      this.size += part.size;
    }
    if (this.depth > MAX_DEPTH || this.size > MAX_SIZE) {
      const excess =
        this.depth > MAX_DEPTH ? `nests more than ${MAX_DEPTH} deep` : `has more than ${MAX_SIZE} parts`;
      throw mistake(`an expression ${excess}; compute some of it in a column of its own first`);
    }
  }

  /** @param {unknown} type */
  cast(type) {
    return call("cast", [this], { type });
  }

  /** @param {unknown} type */
  declareType(type) {
    return call("declareType", [this], { type });
  }

  /** @param {unknown[] | Set<unknown>} values */
  isIn(values) {
    if (!Array.isArray(values) && !(values instanceof Set)) {
      throw mistake(`isIn takes an array of values, not ${kindOf(values)}`);
    }
    return call("isIn", [this, ...values]);
  }

  get str() {
    return namespace("str", this);
  }

  get num() {
    return namespace("num", this);
  }

  get dt() {
    return namespace("dt", this);
  }

  /** @param {string} hint */
  [Symbol.toPrimitive](hint) {
    const advice = {
      number:
        "use .gt() .ge() .lt() .le() for > >= < <=, and .sub() .mul() .div() .mod() .pow() .neg() for - * / % **",
      string: 'use .cast("string") and .add() to make text',
    }[hint];
    throw mistake(
      `JavaScript's operators do not work on expressions: ${advice ?? "use .add() for + and .eq() for =="}`,
    );
  }
}

for (const name of METHODS) {
  /** @type {(this: Expression, ...args: unknown[]) => Expression} */
  const value = function (...args) {
    return call(name, [this, ...args]);
  };
  Object.defineProperty(Expression.prototype, name, { value });
}

/**
 * Any name is recorded: the engine knows the methods, and names the nearest to a wrong one.
 * @param {string} space
 * @param {Expression} receiver
 */
function namespace(space, receiver) {
  /** @param {string} name */
  const method =
    (name) =>
    (/** @type {unknown[]} */ ...args) => {
      const options = isObject(args.at(-1)) ? args.pop() : undefined;
      return call(`${space}.${name}`, [receiver, ...args], options);
    };
  return new Proxy({}, { get: (_, name) => (typeof name === "string" ? method(name) : undefined) });
}

/** Notes that the running callback has to use the expression. @param {Expression} expression */
export function made(expression) {
  Scope.current?.made.push(expression);
  return expression;
}

/**
 * An expression with arguments, of which those at the end may be undefined.
 * @param {Record<string, any>} head
 * @param {unknown[]} args
 */
export function applied(head, args) {
  let count = args.length;
  while (count > 0 && args[count - 1] === undefined && "call" in head) count--;
  return made(new Expression(head, args.slice(0, count).map(expressionOf)));
}

/**
 * @param {string} name
 * @param {unknown[]} args
 * @param {unknown} [options]
 */
export function call(name, args, options) {
  return applied(
    options === undefined ? { call: name } : { call: name, options: argument(optionsOf(options)) },
    args,
  );
}

/**
 * @param {unknown} value
 * @param {unknown} [type]
 */
export function lit(value, type = value instanceof Date ? "datetimeUtc" : undefined) {
  if (value === undefined) throw mistake("expected an expression or a value, not undefined");
  if (value instanceof Promise) throw mistake("a callback cannot be async; use rw.udf for async work");
  if (
    Object.values(isObject(value) || Array.isArray(value) ? value : []).some(
      (item) => item instanceof Expression,
    )
  ) {
    throw mistake(
      `${kindOf(value)} cannot hold expressions; use rw.${isObject(value) ? "makeObject" : "makeTuple"}`,
    );
  }
  const literal = argument(value);
  return new Expression(type === undefined ? { literal } : { literal, type: argument(type) });
}

/** @param {unknown} value */
export function expressionOf(value) {
  return value instanceof Expression ? value : lit(value);
}

/** @param {string} name */
const named =
  (name) =>
  (/** @type {unknown[]} */ ...args) =>
    call(name, args.map(expressionOf));

export const ifElse = named("ifElse");
export const coalesce = named("coalesce");
export const require = named("require");
export const unwrap = named("unwrap");
export const makeTuple = named("makeTuple");
export const fillError = named("fillError");

/** @param {unknown} fields */
export function makeObject(fields) {
  if (!isObject(fields)) throw mistake(`makeObject takes an object, not ${kindOf(fields)}`);
  return call("makeObject", Object.entries(fields).flat().map(expressionOf));
}
