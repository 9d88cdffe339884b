// `rw.live()`: the objects that users hold. The engine behind them is engine/session/src/live.

import { Channel } from "./channel.js";
import { inputOf } from "./io.js";
import { argument, callable, isObject, kindOf, optionsOf } from "./plain.js";
import { Handle, newNumber, programOf } from "./record.js";
import { mistake } from "./site.js";
import { nodeOf, outputOf } from "./table.js";
import { Query, View } from "./view.js";

/** @typedef {import("./record.js").Node} Node */

/** A large write crosses in pieces that stay in the cache. */
const PIECE_ROWS = 2048;

/** @param {unknown} [options] */
export const live = (options) => new Live(optionsOf(options, ["onError"]));

class Live {
  #channel = new Channel();
  #options;
  /** The query behind the views of each table. @type {Map<Node, Query>} */
  #viewed = new Map();
  /** The query whose last view closed last. It is kept until the next write, for a view that takes that one's place. */
  #spare = /** @type {Query | undefined} */ (undefined);
  /** How many transactions are open, and how many pieces they have staged. */
  #depth = 0;
  #staged = 0;

  /** @param {Record<string, unknown>} options */
  constructor(options) {
    if (![undefined, "stop", "continue"].includes(/** @type {any} */ (options.onError))) {
      throw mistake('the option "onError" must be "stop" or "continue"');
    }
    this.#options = options;
  }

  /** @param {unknown} options */
  input(options) {
    const number = newNumber();
    const table = inputOf("live", number, options);
    const { names, shape, call } = nodeOf(table);
    const key = [call.options.primaryKey ?? []].flat();
    this.#channel.send("input", number, /** @type {any} */ ({ columns: shape.columns, key }));
    /** @type {(kind: string, method: string) => (rows: unknown) => void} */
    const writer = (kind, method) => (rows) => {
      if (key.length === 0 && method !== "insert")
        throw mistake(`${method} needs an input with a primaryKey`);
      if (!Array.isArray(rows)) throw mistake(`${method} takes an array of rows, not ${kindOf(rows)}`);
      this.transaction(() => this.#stage(kind, number, kind === "put" ? names : key, rows));
    };
    return Object.assign(table, {
      insert: writer("put", "insert"),
      upsert: writer("put", "upsert"),
      delete: writer("delete", "delete"),
    });
  }

  /** @type {(kind: string, input: number, names: string[], rows: unknown[]) => void} */
  #stage(kind, input, names, rows) {
    if (rows.length > PIECE_ROWS) this.#channel.expect(rows.length * names.length);
    for (let start = 0; start < rows.length; start += PIECE_ROWS) {
      const piece = rows.length <= PIECE_ROWS ? rows : rows.slice(start, start + PIECE_ROWS);
      this.#channel.sendRows(kind, input, start, piece, names);
      this.#staged++;
    }
  }

  /**
   * One inside another is part of it, and if it throws only its own writes are dropped.
   * @template T
   * @param {() => T} writes
   * @returns {T}
   */
  transaction(writes) {
    callable(writes, "a transaction");
    this.#channel.mustBeFree();
    const before = this.#staged;
    let result;
    this.#depth++;
    try {
      result = writes();
      if (result instanceof Promise)
        throw mistake("a transaction cannot be async: await first, and then write");
    } catch (error) {
      if (this.#staged > before) this.#channel.sendIfOpen("discard", before);
      this.#staged = before;
      throw error;
    } finally {
      this.#depth--;
    }
    if (this.#depth === 0 && this.#staged > 0) {
      this.#staged = 0;
      this.#keepSpare(undefined);
      this.#channel.work("commit", 0);
    }
    return result;
  }

  /** @type {(table: unknown, options?: unknown) => View} */
  view(table, given) {
    const options = optionsOf(given);
    const missing =
      isObject(options.where) && Object.keys(options.where).find((name) => options.where[name] === undefined);
    if (missing) throw mistake(`where: the value for ${JSON.stringify(missing)} is undefined`);
    const plain = argument(options);
    const node = nodeOf(table);
    let query = this.#viewed.get(node);
    if (query === undefined || query.loss !== undefined) {
      query = this.#open("collect", node);
      this.#viewed.set(node, query);
    }
    if (this.#spare === query) this.#spare = undefined;
    const release = () =>
      query.views.size === 0 && (query.isPassive ? this.#keepSpare(query) : this.#close(query));
    try {
      return new View(this.#channel, query, plain, release);
    } catch (error) {
      release();
      throw error;
    }
  }

  /** The listener first gets the rows that the table has already, if any. @type {(table: unknown, listener: any) => () => void} */
  subscribe(table, listener) {
    const query = this.#open("subscribe", nodeOf(table), callable(listener, "the listener"));
    return () => this.#channel.close(query);
  }

  settled() {
    return this.#channel.settled();
  }

  dispose() {
    this.#channel.dispose();
    this.#viewed.clear();
    this.#spare = undefined;
  }

  /** @type {(kind: string, node: Node, listener?: Query["listener"]) => Query} */
  #open(kind, node, listener) {
    this.#channel.mustBeFree();
    const { program, handles } = programOf([outputOf(kind, node.table, new Handle(null))], this.#options);
    const query = new Query(node, program, handles, listener);
    this.#channel.open(query, program);
    return query;
  }

  /** @param {Query} query */
  #close(query) {
    if (this.#viewed.get(query.node) === query) this.#viewed.delete(query.node);
    this.#channel.close(query);
  }

  /** @param {Query | undefined} query */
  #keepSpare(query) {
    if (this.#spare !== undefined) this.#close(this.#spare);
    this.#spare = query;
  }
}
