// A run that goes one epoch at a time and shows its operators. types/inspect.d.ts describes it.

import { argument, isObject, kindOf, optionsOf } from "./plain.js";
import { Handle, newNumber, programOf } from "./record.js";
import { columnsOf } from "./rows.js";
import { Running, updatesOf } from "./run.js";
import { check, mistake } from "./site.js";
import { Table, display, nodeOf, outputOf } from "./table.js";

/** @typedef {import("./host.d.ts").Event} Event */
/** @typedef {import("./record.js").Node} Node */
/** @typedef {import("./run.js").Update} Update */

/** @type {(value: unknown) => value is Table} */
export const isTable = (value) => value instanceof Table;

/** @param {typeof display.show} [show] */
export function onPrint(show) {
  display.show = show;
}

/** An inline table that the script plays back with its ids, so that edits can go in between. */
class Replay {
  number = newNumber();
  /** @type {Map<string, Record<string, any>>} */
  #rows = new Map();
  /** @type {{ id: string, row?: Record<string, any> }[]} */
  edits = [];
  #added = 0;
  #played = 0;

  /**
   * @param {Node} node
   * @param {Update[]} recorded
   */
  constructor(node, recorded) {
    this.node = node;
    this.recorded = recorded;
  }

  get nextTime() {
    return this.recorded[this.#played]?.time ?? Infinity;
  }

  /** @param {unknown} given */
  edit(given) {
    const { id, row } = optionsOf(given, ["id", "row"]);
    if (row !== undefined && !isObject(row)) throw mistake(`a row is an object, not ${kindOf(row)}`);
    const values =
      row && this.node.names.map((name) => argument(Object.hasOwn(row, name) ? row[name] : null));
    const salt = id ?? [this.node.call.site, ++this.#added];
    const newId = row && check({ op: "rowId", input: this.node.call, values, salt });
    if (id !== undefined) this.edits.push({ id });
    if (row)
      this.edits.push({
        id: newId,
        row: Object.fromEntries(this.node.names.map((name, at) => [name, values[at]])),
      });
  }

  /** The request for one epoch: the edits, or else what was recorded at that time. @param {number} time */
  play(time, onlyEdits = false) {
    const wishes = this.edits.splice(0);
    while (!onlyEdits && this.nextTime === time) {
      const { id, row, diff } = this.recorded[this.#played++];
      wishes.push(diff > 0 ? { id, row } : { id });
    }
    /** @type {[Record<string, any>, string, number][]} */
    const changes = [];
    for (const { id, row } of wishes) {
      const old = this.#rows.get(id);
      if (old) changes.push([old, id, -1]);
      if (row) changes.push([row, id, 1]);
      if (row) this.#rows.set(id, row);
      else this.#rows.delete(id);
    }
    const [rows, ids, diffs] = [0, 1, 2].map((part) => changes.map((change) => change[part]));
    const columns = /** @type {any} */ ([...columnsOf(rows, this.node.names, () => {}), ids, diffs]);
    return { kind: "feed", target: this.number, detail: { sizes: [changes.length], time }, columns };
  }
}

/** The nodes that exist once for each iteration of a loop. @param {Node[]} nodes in order */
function insideLoops(nodes) {
  const inside = new Set();
  for (const node of nodes) {
    const { op } = node.call;
    if (op === "parameter" || (op !== "loopResult" && node.inputs.some((input) => inside.has(input))))
      inside.add(node);
  }
  return inside;
}

/**
 * @param {unknown} tables
 * @param {unknown} [given]
 */
export async function inspect(tables, given) {
  if (!Array.isArray(tables)) throw mistake(`inspect takes an array of tables, not ${kindOf(tables)}`);
  const { onError, editable, ancestors } = optionsOf(given, ["onError", "editable", "ancestors"]);
  const asked = new Set(tables.map(nodeOf));
  const { nodes } = programOf(
    [...asked].map((node) => outputOf("null", node.table, null)),
    {},
  );
  const inside = insideLoops(nodes);
  const watched = nodes.filter((node) => asked.has(node) || (ancestors && !inside.has(node)));
  const replays = new Map();
  for (const node of editable ? nodes : []) {
    if (node.call.op !== "input" || !["markdown", "rows"].includes(node.call.kind)) continue;
    replays.set(
      node,
      new Replay(node, /** @type {Update[]} */ (await node.table.collectUpdates({ onError }))),
    );
  }
  const inspection = new Inspection(watched, replays, onError);
  await inspection.ready;
  return inspection;
}

class Inspection {
  /** @type {unknown[]} */
  operators = [];
  done = false;
  #running;
  #replays;
  #time = -1;
  #isEnding = false;
  /** @type {Map<Table, Update[]>} */
  #updates = new Map();
  /** @type {string[]} */
  #warnings = [];
  /** Settles the step that is under way. @type {{ resolve(epoch: unknown): void, reject(error: unknown): void } | undefined} */
  #waiter;
  /** The last step that was asked for; the next waits for it. @type {Promise<unknown>} */
  ready;

  /**
   * @param {Node[]} watched
   * @param {Map<Node, Replay>} replays
   * @param {unknown} onError
   */
  constructor(watched, replays, onError) {
    const sinks = watched.map(({ table, names }) => {
      /** @param {Event} event */
      const receive = (event) => {
        if (event.kind !== "changes") return;
        if (!this.#updates.has(table)) this.#updates.set(table, []);
        this.#updates.get(table)?.push(...updatesOf(event, names));
      };
      return outputOf("subscribe", table, new Handle({ receive }));
    });
    const { program, handles, nodes } = programOf(sinks, { onError, stepwise: true });
    this.tables = nodes.map((node, at) => {
      const { table, call } = node;
      const { inputs } = program.tables[at];
      const flags = { watched: watched.includes(node), editable: replays.has(node) };
      return { table, op: call.op, site: call.site, call, schema: table.schema, inputs, ...flags };
    });
    for (const [{ call, shape }, { number, node }] of replays) {
      const options = { schema: shape.columns };
      program.tables[nodes.indexOf(node)].call = {
        op: "input",
        site: call.site,
        kind: "replay",
        target: number,
        options,
      };
    }
    handles.set(0, { receive: (/** @type {Event} */ event) => this.#receive(event) });
    this.#replays = replays;
    this.#running = new Running(program, handles, (warning) => this.#warnings.push(warning));
    this.ready = new Promise((resolve, reject) => (this.#waiter = { resolve, reject }));
    void this.#running.finish().then(
      () => this.#finish()?.resolve(null),
      (error) => this.#finish()?.reject(error),
    );
  }

  step() {
    const next = () =>
      new Promise((resolve, reject) => {
        if (this.done) return resolve(null);
        this.#waiter = { resolve, reject };
        this.#play();
        this.#running.send({ kind: "step", target: 0, detail: null, columns: [] });
      });
    return (this.ready = this.ready.then(next, next));
  }

  /** @type {(table: unknown, change: unknown) => void} */
  edit(table, change) {
    const replay = this.#replays.get(nodeOf(table));
    if (replay === undefined) throw mistake("this table is not editable");
    if (this.done || this.#isEnding) throw mistake("the inputs have ended");
    replay.edit(change);
  }

  end() {
    this.#isEnding = true;
    this.#running.send({ kind: "stop", target: 0, detail: null, columns: [] });
  }

  close() {
    this.#finish()?.resolve(null);
    this.#running.fail(new Error("the inspection is closed"));
  }

  #finish() {
    const waiter = this.#waiter;
    [this.done, this.#waiter] = [true, undefined];
    return waiter;
  }

  #play() {
    const replays = this.#isEnding ? [] : [...this.#replays.values()];
    const edited = replays.filter((replay) => replay.edits.length > 0);
    const time = edited.length > 0 ? this.#time + 1 : Math.min(...replays.map((replay) => replay.nextTime));
    const due =
      edited.length > 0 ? edited : replays.filter((replay) => replay.nextTime === time && time < Infinity);
    for (const replay of due) this.#running.send(replay.play(time, edited.length > 0));
  }

  /** @param {Event} event `state` after an epoch and at the start, or `idle` */
  #receive({ kind, detail }) {
    if (kind === "state") [this.operators, this.#time] = [detail.operators, detail.time ?? -1];
    const epoch =
      kind === "state" ? { ...detail, updates: this.#updates, warnings: this.#warnings.splice(0) } : null;
    this.#updates = new Map();
    this.#waiter?.resolve(epoch);
  }
}
