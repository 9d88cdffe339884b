// The script's side of a live engine's queries and views.

import { ComponentFunction } from "./component.js";
import { callable } from "./plain.js";
import { newNumber } from "./record.js";
import { rowsOf } from "./rows.js";
import { mistake } from "./site.js";

/** @typedef {import("./channel.js").Channel} Channel */
/** @typedef {import("./rows.js").Row} Row */

/** A table that the engine keeps current, for one subscription or for all of the table's views. */
export class Query {
  number = newNumber();
  /** @type {Set<number>} */
  views = new Set();
  /** The object of each row that a view has shown, by the engine's slot. @type {(Row | undefined)[]} */
  rows = [];
  /** Why the engine has given it up. @type {string | undefined} */
  loss;

  /**
   * @param {import("./record.js").Node} node
   * @param {{ tables: { call: any }[] }} program
   * @param {Map<number, any>} handles
   * @param {(changes: { row: Row, diff: number }[], time: number) => void} [listener]
   */
  constructor(node, program, handles, listener) {
    this.node = node;
    this.functions = [...handles].filter(
      ([, value]) => typeof value === "function" || value instanceof ComponentFunction,
    );
    this.listener = listener;
    /** Whether only a write can give it work. */
    this.isPassive = this.functions.length === 0 && program.tables.every(({ call }) => call.kind !== "clock");
  }
}

export class View {
  #number = newNumber();
  #channel;
  #query;
  #release;
  /** Read from the engine only when someone asks. @type {Row[] | undefined} */
  #rows;
  /** @type {Set<() => void>} */
  #listeners = new Set();

  /**
   * @param {Channel} channel
   * @param {Query} query
   * @param {import("./host.d.ts").Plain} options
   * @param {() => unknown} release
   */
  constructor(channel, query, options, release) {
    this.#channel = channel;
    this.#query = query;
    this.#release = release;
    channel.send("view", query.number, { view: this.#number, options });
    query.views.add(this.#number);
    channel.views.set(this.#number, () => {
      this.#rows = undefined;
      return this.#listeners;
    });
  }

  // The three methods are bound, so that they can be handed to a framework by themselves.

  rows = () => {
    if (this.#query.loss !== undefined) throw mistake(this.#query.loss);
    if (!this.#channel.views.has(this.#number)) throw mistake("the view is disposed");
    return (this.#rows ??= this.#read());
  };

  /** @param {(rows: Row[]) => void} listener */
  subscribe = (listener) => {
    callable(listener, "the listener");
    let given = this.rows();
    const tell = () => {
      if (this.#listeners.has(tell) && this.#channel.views.has(this.#number) && given !== this.rows()) {
        listener((given = this.rows()));
      }
    };
    const unsubscribe = () => void this.#listeners.delete(tell);
    this.#listeners.add(tell);
    try {
      this.#channel.tellNow(() => listener(given));
    } catch (error) {
      unsubscribe();
      throw error;
    }
    return unsubscribe;
  };

  dispose = () => {
    if (!this.#channel.views.delete(this.#number)) return;
    this.#listeners.clear();
    this.#rows = undefined;
    this.#query.views.delete(this.#number);
    if (this.#query.loss === undefined)
      this.#channel.sendIfOpen("closeView", this.#query.number, this.#number);
    this.#release();
  };

  #read() {
    const { number, node, rows: known } = this.#query;
    const events = this.#channel.send("read", number, this.#number);
    for (const { columns } of events.slice(0, -1)) {
      const slots = columns[node.names.length];
      rowsOf(columns, node.names, slots.length).forEach((row, at) => {
        // Filling the gap keeps it a plain array, where a far index would make it a dictionary.
        while (known.length < slots[at]) known.push(undefined);
        known[slots[at]] = row;
      });
    }
    return /** @type {Row[]} */ (events[events.length - 1].columns[0].map((slot) => known[slot]));
  }
}
