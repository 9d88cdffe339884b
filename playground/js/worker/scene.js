// The evaluated cells and their run, as the page sees them: an outline once, and then a frame for each moment.

import { messageOf, placeOf } from "./cells.js";
import { activityOf, layOut, nodesOf } from "./graph.js";
import { columnsOf, rowsView, updatesView } from "./grids.js";
import { plotOf } from "./plot.js";
import { sources } from "./source.js";
import { timeColumnsOf } from "./timing.js";

/** @import { Evaluation } from "./cells.js" */
/** @import { Run } from "./run.js" */
/** @import { Problem, Table, TableInfo, Watch } from "./types.js" */

const MAX_ROW_PROBLEMS = 5;
/** The names that users know, where the recorded call has another. @type {Record<string, string>} */
const CALL_NAMES = {
  markdown: "input",
  rows: "input",
  feed: "stream",
  plain: "join",
  asofNow: "asofNowJoin",
  interval: "intervalJoin",
  window: "windowJoin",
  asof: "asofJoin",
  windowReduce: "windowBy",
  parameter: "loop start",
  loopResult: "iterate",
};

/** A table keeps its number for as long as its cell does not run again. @type {WeakMap<Table, number>} */
const numbers = new WeakMap();
/** The page may still ask for the tables of the worker before this one, so their numbers should not come again. */
let lastNumber = Math.floor(Math.random() * 2 ** 31);

/** @param {Table} table */
function numberOf(table) {
  const number = numbers.get(table) ?? ++lastNumber;
  numbers.set(table, number);
  return number;
}

/** @param {TableInfo} info */
const callName = ({ op, call }) => CALL_NAMES[call.kind ?? op] ?? call.kind ?? op;

/** @type {(error: unknown, site?: string) => Omit<Problem, "cell"> & { cell: number | null }} */
export function problemOf(error, site = error instanceof Error ? `${error.message} ${error.stack}` : "") {
  return { ...(placeOf(site) ?? { cell: null, line: null }), message: messageOf(error) };
}

export class Scene {
  #names;
  #graph;

  /** @param {Evaluation[]} evaluations @param {Run} run */
  constructor(evaluations, run) {
    this.evaluations = evaluations;
    this.run = run;
    this.#graph = layOut(run, (at) => numberOf(run.tables[at].table));
    this.#names = new Map(
      evaluations.flatMap(({ named }) => named.map(([name, table]) => /** @type {const} */ ([table, name]))).reverse(),
    );
  }

  /** @param {number} number */
  find(number) {
    return this.run.tables.find(({ table }) => numberOf(table) === number);
  }

  /** @param {Table} table */
  nameOf(table) {
    const info = this.find(numberOf(table));
    return this.#names.get(table) ?? (info ? callName(info) : "table");
  }

  outline() {
    const { tables } = this.run;
    const card = (/** @type {TableInfo} */ info) => ({
      number: numberOf(info.table),
      name: this.#names.get(info.table),
      call: callName(info),
      columns: columnsOf(info.table),
      watched: info.watched,
      editable: info.editable,
      temporal: timeColumnsOf(info).length > 0 && info.watched,
      pace: sources.get(info.table)?.pace,
    });
    const cells = this.evaluations.map(({ cell, shown, declares }) => ({
      id: cell.id,
      declares,
      outputs: shown.map(({ table, updates }) => ({ table: numberOf(table), updates })),
    }));
    return { cells, tables: nodesOf(this.run).map((at) => card(tables[at])), graph: this.#graph };
  }

  /** @param {Map<number, Watch>} watches */
  frame(watches) {
    const { history, tables, isDone, isWaiting, isRecorded } = this.run;
    const { first, last, position, current } = history;
    const views = [...watches].flatMap(([viewer, watch]) => {
      const info = this.find(watch.table);
      return info ? [[viewer, { mode: watch.mode, content: this.#view(info, watch) }]] : [];
    });
    return {
      timeline: {
        first,
        last,
        position,
        time: isRecorded ? current?.time : null,
        inputs: isDone ? "ended" : isWaiting ? "waiting" : "flowing",
        lateRows: current?.lateRows ?? 0,
      },
      views: Object.fromEntries(views),
      activity: Object.fromEntries(activityOf(this.run).map((activity, at) => [numberOf(tables[at].table), activity])),
      logs: Object.fromEntries(this.evaluations.map(({ cell, log }) => [cell.id, log])),
      problems: this.#problems(),
    };
  }

  /** @type {(info: TableInfo, watch: Watch) => object} */
  #view(info, watch) {
    if (watch.mode === "time")
      return plotOf(
        this.run,
        info,
        this.evaluations.map(({ cell }) => cell),
      );
    return { grid: (watch.mode === "updates" ? updatesView : rowsView)(this.run, info.table, watch) };
  }

  #problems() {
    const { history, logs, failure } = this.run;
    const failedRows = history.past.flatMap(({ updates }) =>
      (updates.get(logs.errors) ?? []).slice(0, MAX_ROW_PROBLEMS),
    );
    const bySite = new Map(
      failedRows.map(({ row }) => [row.site, problemOf(`a row failed: ${row.message}`, row.site)]),
    );
    return [
      ...this.evaluations.flatMap(({ problem }) => problem ?? []),
      ...(failure === undefined ? [] : [problemOf(failure)]),
      ...[...bySite.values()].slice(0, MAX_ROW_PROBLEMS),
    ];
  }
}
