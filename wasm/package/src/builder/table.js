// Tables. Each method records one call, and the engine gives it its meaning.

import { backend } from "./backend.js";
import { namedColumns, rowOf, selected, selecting } from "./callback.js";
import { Expression, call, expressionOf } from "./expression.js";
import { accepting } from "./functions.js";
import { joined, joinedInTime } from "./join.js";
import { argument, isObject, kindOf, optionsOf, text } from "./plain.js";
import { Fields, Handle, Node } from "./record.js";
import { rowsOf } from "./rows.js";
import { execute, updatesOf } from "./run.js";
import { mistake, unknown } from "./site.js";

/** @typedef {import("./callback.js").Callback} Callback */
/** @typedef {import("./callback.js").Selector} Selector */
/** @typedef {import("./callback.js").Side} Side */
/** @typedef {import("./run.js").Listener} Listener */

/** The node behind a table. @type {(table: unknown) => Node} */
export let nodeOf;

/** @type {(table: unknown, of?: number) => Side} */
export const sideOf = (table, of = 0) => ({ names: nodeOf(table).names, of });

/** @type {(op: string, inputs: unknown[], fields?: Record<string, unknown>) => Table} */
export const derive = (op, inputs, fields = {}) => new Table(new Node(op, inputs.map(nodeOf), fields));

/** @type {(left: Table, right: unknown) => import("./join.js").Pair<Table>} */
const pairOf = (left, right) => ({
  sides: [sideOf(left), sideOf(right, 1)],
  record: (fields) => derive("join", [left, right], fields),
});

/** @type {(kind: string, table: unknown, target: unknown, options?: unknown) => Node} */
export const outputOf = (kind, table, target, options) =>
  new Node("output", [nodeOf(table)], { kind, target, options: optionsOf(options) });

/** A window or a behavior. */
export class Setting extends Fields {
  /** The table that `intervalsOver` reads. @type {Table[]} */
  tables = [];
}

/** Where `print` and `printUpdates` go instead of the console. */
export const display = {
  show: /** @type {((table: Table, updates: boolean) => unknown) | undefined} */ (undefined),
};

const WINDOW = { names: ["instance", "start", "end", "location"], of: "window" };

/** @type {(args: any[]) => [any[], unknown]} */
const splitOptions = (args) => (isObject(args.at(-1)) ? [args.slice(0, -1), args.at(-1)] : [args, {}]);

export class Table {
  #node;

  static {
    nodeOf = (table) => {
      if (typeof table === "object" && table !== null && #node in table) return table.#node;
      const unfinished =
        isObject(table) && ["select", "reduce"].find((method) => typeof table[method] === "function");
      throw mistake(
        `expected a table, not ${unfinished ? `one that still needs its .${unfinished}(…)` : kindOf(table)}`,
      );
    };
  }

  /** @param {Node} node */
  constructor(node) {
    this.#node = node;
    node.table = this;
  }

  get schema() {
    return Object.fromEntries(this.#node.shape.columns.map(([name, type]) => [name, argument(type)]));
  }

  /** @type {(selector: Selector) => Expression} */
  #one(selector) {
    return selected(selector, sideOf(this));
  }

  /** @type {(options: unknown, ...selectors: string[]) => Fields} */
  #options(options, ...selectors) {
    return new Fields(selecting(options, Object.fromEntries(selectors.map((name) => [name, sideOf(this)]))));
  }

  /** Selects columns as they are, under new names. @param {[string, string][]} pairs of new and old */
  #project(pairs, changed = /** @type {[string, Expression][]} */ ([])) {
    const kept = pairs.map(
      ([name, column]) => /** @type {const} */ ([name, new Expression({ column, of: 0 })]),
    );
    return derive("select", [this], {
      columns: changed.length > 0 ? [...new Map([...kept, ...changed])] : kept,
    });
  }

  /** @param {unknown} name */
  #known(name) {
    const column = text(name, "a column name");
    if (!this.#node.names.includes(column)) throw unknown("column", column, this.#node.names);
    return column;
  }

  /** @param {any[]} args */
  select(...args) {
    if (args.length === 1 && typeof args[0] === "function") {
      return derive("select", [this], { columns: namedColumns(args[0], sideOf(this)) });
    }
    return this.#project(args.map((name) => [this.#known(name), name]));
  }

  /** @param {Callback} callback */
  withColumns(callback) {
    return this.#project(
      this.#node.names.map((name) => [name, name]),
      namedColumns(callback, sideOf(this)),
    );
  }

  /** @param {unknown[]} names */
  without(...names) {
    return derive("without", [this], { names });
  }

  /** @param {unknown} names */
  rename(names) {
    return derive("rename", [this], { names: Object.entries(optionsOf(names)) });
  }

  /** @param {unknown} prefix */
  withPrefix(prefix) {
    return this.#project(this.#node.names.map((name) => [text(prefix, "a prefix") + name, name]));
  }

  /** @param {unknown} suffix */
  withSuffix(suffix) {
    return this.#project(this.#node.names.map((name) => [name + text(suffix, "a suffix"), name]));
  }

  /** @param {unknown} types */
  castToTypes(types) {
    const casts = Object.entries(optionsOf(types));
    return this.withColumns((row) =>
      Object.fromEntries(casts.map(([name, type]) => [name, row[name].cast(type)])),
    );
  }

  /** @param {Selector} selector */
  filter(selector) {
    return derive("filter", [this], { condition: this.#one(selector) });
  }

  /** @param {Selector} selector */
  split(selector) {
    const condition = this.#one(selector);
    const sides = [condition, new Expression({ call: "not" }, [condition])];
    return sides.map((side) => derive("filter", [this], { condition: side }));
  }

  /** @type {(name: unknown, options?: unknown) => Table} */
  flatten(name, options) {
    return derive("flatten", [this], { name: this.#known(name), options: optionsOf(options) });
  }

  /** @param {unknown[]} values */
  pointerFrom(...values) {
    return call("pointerFrom", values.map(expressionOf));
  }

  /** @param {Selector} selector */
  withId(selector) {
    return derive("withId", [this], { pointer: this.#one(selector) });
  }

  /** @param {Selector[]} selectors */
  withIdFrom(...selectors) {
    const values = selectors.map((selector) => this.#one(selector));
    return derive("withId", [this], { pointer: new Expression({ call: "pointerFrom" }, values) });
  }

  /** @type {(values: unknown[], byValues: boolean, options: unknown) => Record<string, Expression>} */
  #lookUp(values, byValues, options) {
    const of = { node: this.#node, byValues, options: argument(optionsOf(options)) };
    return rowOf({ names: this.#node.names, of }, values.map(expressionOf));
  }

  /** @type {(pointer: unknown, options?: unknown) => Record<string, Expression>} */
  ix(pointer, options) {
    return this.#lookUp([pointer], false, options);
  }

  /** @type {(values: unknown, options?: unknown) => Record<string, Expression>} */
  ixRef(values, options) {
    if (!Array.isArray(values))
      throw mistake(`ixRef takes an array of the key's values, not ${kindOf(values)}`);
    return this.#lookUp(values, true, options);
  }

  /** @param {any[]} args */
  groupBy(...args) {
    const [selectors, options] = splitOptions(args);
    const fields = {
      keys: selectors.map((selector) => this.#one(selector)),
      options: this.#options(options, "sortBy"),
    };
    return {
      reduce: (/** @type {Callback} */ callback) =>
        derive("reduce", [this], { ...fields, columns: namedColumns(callback, sideOf(this)) }),
    };
  }

  /** @param {Callback} callback */
  reduce(callback) {
    return this.groupBy().reduce(callback);
  }

  /** @type {(time: Selector, options: unknown) => { reduce(callback: Callback): Table }} */
  windowBy(time, options) {
    const fields = { time: this.#one(time), options: this.#options(options, "instance") };
    const { window } = fields.options.fields;
    const inputs = [this, ...(window instanceof Setting ? window.tables : [])];
    return {
      reduce: (callback) =>
        derive("windowReduce", inputs, { ...fields, columns: namedColumns(callback, sideOf(this), WINDOW) }),
    };
  }

  /** @type {(other: unknown, on?: unknown, options?: unknown) => ReturnType<typeof joined<Table>>} */
  join(other, on = [], options) {
    return joined(pairOf(this, other), "plain", on, options);
  }

  /** @type {(other: unknown, on?: unknown, options?: unknown) => ReturnType<typeof joined<Table>>} */
  asofNowJoin(other, on = [], options) {
    return joined(pairOf(this, other), "asofNow", on, options);
  }

  /** @type {(other: unknown, options: unknown) => ReturnType<typeof joined<Table>>} */
  intervalJoin(other, options) {
    return joinedInTime(pairOf(this, other), "interval", options);
  }

  /** @type {(other: unknown, options: unknown) => ReturnType<typeof joined<Table>>} */
  windowJoin(other, options) {
    return joinedInTime(pairOf(this, other), "window", options);
  }

  /** @type {(other: unknown, options: unknown) => ReturnType<typeof joined<Table>>} */
  asofJoin(other, options) {
    return joinedInTime(pairOf(this, other), "asof", options);
  }

  /** @type {(key: Selector, options?: unknown) => Table} */
  sort(key, options) {
    return derive("sort", [this], { key: this.#one(key), options: this.#options(options, "instance") });
  }

  /** @type {(time: Selector, ...args: unknown[]) => Table} */
  diff(time, ...args) {
    const [names, options] = splitOptions(args);
    return derive("diff", [this], {
      time: this.#one(time),
      names,
      options: this.#options(options, "instance"),
    });
  }

  /** @type {(time: Selector, ...names: unknown[]) => Table} */
  interpolate(time, ...names) {
    return derive("interpolate", [this], { time: this.#one(time), names });
  }

  /** @type {(k: unknown, options: unknown) => Table} */
  topK(k, options) {
    return derive("topK", [this], { k, options: this.#options(options, "by", "instance") });
  }

  /** @param {unknown} given */
  deduplicate(given) {
    const options = this.#options(given, "value", "instance", "orderBy");
    options.fields.acceptor = accepting(/** @type {Callback} */ (options.fields.acceptor));
    return derive("deduplicate", [this], { options });
  }

  /** @param {Selector} selector */
  streamToTable(selector) {
    return derive("streamToTable", [this], { isUpsert: this.#one(selector) });
  }

  /** @param {unknown} given */
  inactivityDetection(given) {
    const { clock, ...options } = optionsOf(given);
    const ticks = clock ?? derive("input", [], { kind: "clock", target: null, options: { every: "1s" } });
    return derive("inactivityDetection", [this, ticks], { options: this.#options(options, "instance") });
  }

  /** @type {(kind: string, receive: Listener["receive"], options: unknown, own?: unknown) => Promise<void>} */
  #run(kind, receive, options, own) {
    return execute([outputOf(kind, this, new Handle({ receive }), own)], options);
  }

  /** @param {unknown} [options] */
  async collect(options) {
    /** @type {unknown[][]} */
    const pieces = [];
    const { names } = this.#node;
    await this.#run(
      "collect",
      ({ columns, detail: count }) => void pieces.push(rowsOf(columns, names, count)),
      options,
    );
    return pieces.flat();
  }

  /** @param {unknown} [options] */
  async collectUpdates(options) {
    /** @type {unknown[][]} */
    const pieces = [];
    /** @type {Listener["receive"]} */
    const receive = (event) =>
      void (event.kind === "changes" && pieces.push(updatesOf(event, this.#node.names)));
    await this.#run("collectUpdates", receive, options);
    return pieces.flat();
  }

  /** @type {(kind: string, options: unknown) => Promise<void>} */
  async #print(kind, given) {
    const { includeId, ...options } = optionsOf(given, [
      "includeId",
      "onError",
      "optimize",
      "persistence",
      "signal",
    ]);
    if (display.show) await display.show(this, kind === "printUpdates");
    else await this.#run(kind, ({ detail }) => backend.print(detail), options, { includeId });
  }

  /** @param {unknown} [options] */
  print(options) {
    return this.#print("print", options);
  }

  /** @param {unknown} [options] */
  printUpdates(options) {
    return this.#print("printUpdates", options);
  }
}

/**
 * Defines methods that differ only in their name.
 * @param {string} ops
 * @param {(op: string, table: Table, ...args: any[]) => Table} record
 */
function define(ops, record) {
  for (const op of ops.split(" ")) {
    /** @type {(this: Table, ...args: unknown[]) => Table} */
    const value = function (...args) {
      return record(op, this, ...args);
    };
    Object.defineProperty(Table.prototype, op, { value });
  }
}

define("zip concat concatReindex updateRows updateCells difference intersect restrict", (op, ...tables) =>
  derive(op, tables),
);
define(
  "toStream removeRetractions removeErrors awaitFutures filterOutResultsOfForgetting",
  (op, table, options) => derive(op, [table], { options: optionsOf(options) }),
);
define("forget buffer ignoreLate", (op, table, time, threshold, options) =>
  derive(op, [table], { time: selected(time, sideOf(table)), threshold, options: optionsOf(options) }),
);
