// The record of calls, as docs/builder-protocol.md describes it. A node is one checked call; it refers to its
// inputs and nothing refers to it, so what the script drops is freed.

import { Expression } from "./expression.js";
import { argument } from "./plain.js";
import { check, site } from "./site.js";

/** @typedef {(...args: any[]) => unknown} Callback */

let lastNumber = 0;

/** A number that no other node, function, feed, loop or output has. */
export const newNumber = () => ++lastNumber;

/** Something of the script's that the engine knows only by its number: a function, an iterable, a listener. */
export class Handle {
  number = newNumber();

  /** @param {any} value */
  constructor(value) {
    this.value = value;
  }
}

/** Fields that hold expressions or handles. Any other value in a call is the user's, and must be plain. */
export class Fields {
  /** @param {Record<string, unknown>} fields */
  constructor(fields) {
    this.fields = fields;
  }
}

/** A value that is plain already, and too large to copy. */
export class Verbatim {
  /** @param {unknown} value */
  constructor(value) {
    this.value = value;
  }
}

export class Node {
  number = newNumber();
  /** @type {Set<Handle>} */
  handles = new Set();
  /** The table that users hold it by; an output has none. @type {any} */
  table;
  /** The input number of each table that its expressions look up. @type {Map<Node, number>} */
  #lookups = new Map();

  /**
   * @param {string} op
   * @param {Node[]} inputs
   * @param {Record<string, unknown>} fields
   */
  constructor(op, inputs, fields) {
    /** @type {Node[]} */
    this.inputs = [...inputs];
    /** @type {Record<string, any>} */
    this.call = { op, site: site(), ...this.#encode(new Fields(fields)) };
    /** @type {{ columns: [string, unknown][] }} */
    this.shape = check(
      this.call,
      this.inputs.map((input) => input.shape),
    );
    /** @type {string[]} */
    this.names = this.shape?.columns?.map(([name]) => name) ?? [];
  }

  /**
   * @param {unknown} value
   * @returns {any}
   */
  #encode(value) {
    if (value instanceof Expression) return this.#expression(value);
    if (value instanceof Verbatim) return value.value;
    if (value instanceof Handle) {
      this.handles.add(value);
      return value.number;
    }
    if (value instanceof Fields) {
      const entries = Object.entries(value.fields).filter(([, field]) => field !== undefined);
      return Object.fromEntries(entries.map(([name, field]) => [name, this.#encode(field)]));
    }
    const holds = (/** @type {unknown} */ item) => [item].flat().some((part) => part instanceof Expression);
    return Array.isArray(value) && value.some(holds)
      ? value.map((item) => this.#encode(item))
      : argument(value);
  }

  /**
   * @param {Expression} expression
   * @returns {unknown}
   */
  #expression({ head, parts }) {
    if ("literal" in head || ("column" in head && typeof head.of !== "object")) return head;
    const args = [];
    for (const part of parts) args.push(this.#expression(part));
    if (!("column" in head))
      return head.function ? { ...head, function: this.#encode(head.function), args } : { ...head, args };
    const { node, byValues, options } = head.of;
    if (!this.#lookups.has(node)) this.#lookups.set(node, this.inputs.push(node) - 1);
    const key = byValues ? { values: args } : { pointer: args[0] };
    return { column: head.column, of: { table: this.#lookups.get(node), options, ...key } };
  }
}

/**
 * All that the outputs depend on.
 * @param {Node[]} outputs
 * @param {unknown} options
 */
export function programOf(outputs, options) {
  const needed = new Set(outputs.flatMap((output) => output.inputs));
  for (const node of needed) for (const input of node.inputs) needed.add(input);
  const nodes = [...needed].sort((a, b) => a.number - b.number);
  const places = new Map(nodes.map((node, place) => [node, place]));
  const entry = (/** @type {Node} */ { call, inputs }) => ({
    call,
    inputs: inputs.map((input) => places.get(input)),
  });
  /** @type {Map<number, any>} */
  const handles = new Map();
  for (const node of [...nodes, ...outputs])
    for (const { number, value } of node.handles) handles.set(number, value);
  /** @type {any} */
  const program = { tables: nodes.map(entry), outputs: outputs.map(entry), options: argument(options) };
  return { program, handles, nodes };
}
