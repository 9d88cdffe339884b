// The lines of a grid. Only those in sight go to the page, so its work does not grow with the table or the rate.

import { changesOf, sorted } from "./rows.js";
import { cellOf, describe, isNumeric, typeText } from "./text.js";

/** @import { History } from "./history.js" */
/** @import { Run } from "./run.js" */
/** @import { Change, Epoch, Row, Table, Update, Watch } from "./types.js" */

/** Deleted rows stay in sight for their epoch, unless there are more than this. */
const MAX_GHOSTS = 20;
const MAX_CHART_ROWS = 400;

/** @type {Update[]} */
const NONE = [];

/** @type {(epoch: Epoch | undefined, table: Table) => Change[]} */
const changesIn = (epoch, table) => changesOf(epoch?.updates.get(table) ?? NONE);

/** @param {Table} table */
export const columnsOf = (table) =>
  Object.entries(table.schema).map(([name, type]) => ({ name, type: typeText(type), numeric: isNumeric(type) }));

/** @param {Table} table */
function liner(table) {
  const types = Object.entries(table.schema);
  const cells = (/** @type {Row | undefined} */ row) => row && types.map(([name, type]) => cellOf(row[name], type));
  return (/** @type {Change} */ { id, old, row }, /** @type {number | null} */ time) => ({
    id,
    old: cells(old),
    new: cells(row),
    time,
  });
}

/** @type {(run: Run, table: Table, watch: Watch) => object} */
export function rowsView({ history, isRecorded }, table, { mode, first, count }) {
  const [rows, epoch] = [history.rowsOf(table), history.current];
  const changes = changesIn(epoch, table);
  const ghosts = mode === "rows" ? changes.filter(({ row }) => row === undefined) : [];
  const all = sorted([...rows.list(), ...(ghosts.length <= MAX_GHOSTS ? ghosts : [])]);
  const start = Math.max(0, mode === "chart" ? all.length - MAX_CHART_ROWS : Math.min(first, all.length - count));
  const inSight = all.slice(start, mode === "chart" ? undefined : start + count);
  const wanted = new Set(inSight.map(({ row }) => row));
  const fresh = new Map(changes.filter(({ row }) => wanted.has(row)).map((change) => [change.row, change]));
  const line = liner(table);
  const lines = inSight.map((entry) => {
    const change = entry.row ? fresh.get(entry.row) : entry;
    return line(change ?? entry, change ? history.position : null);
  });
  return {
    columns: columnsOf(table),
    rows: rows.count,
    kept: rows.kept,
    isRecorded,
    total: all.length,
    first: start,
    lines,
  };
}

/** Newest first. @type {(run: Run, table: Table, watch: Watch) => object} */
export function updatesView({ history, past, isRecorded }, table, { first, count }) {
  const epochs = past.toReversed().map((epoch) => ({ time: epoch.stamp, changes: changesIn(epoch, table) }));
  const total = epochs.reduce((sum, { changes }) => sum + changes.length, 0);
  const start = Math.max(0, Math.min(first, total - count));
  const [line, rows] = [liner(table), history.rowsOf(table)];
  let passed = 0;
  const lines = epochs.flatMap(({ time, changes }) => {
    const from = start - passed;
    passed += changes.length;
    return changes.slice(Math.max(0, from), Math.max(0, from + count)).map((change) => line(change, time));
  });
  return { columns: columnsOf(table), rows: rows.count, kept: rows.kept, isRecorded, total, first: start, lines };
}

/** Every kept row, with no cell cut short. @type {(history: History, table: Table) => object} */
export function sheetOf(history, table) {
  const columns = columnsOf(table);
  const cells = (/** @type {Change} */ { row }) => columns.map(({ name }) => describe(row?.[name] ?? ""));
  return { columns, rows: sorted(history.rowsOf(table).list()).map(cells) };
}
