// Finds the line of a markdown table that an event came from, so that the page can move it by rewriting its `__time__`.

import { placeOf } from "./cells.js";

/** @import { Cell, Row, TableInfo } from "./types.js" */

/** @type {(text: string, value: unknown) => boolean} */
const spells = (text, value) =>
  value === null
    ? ["", "None"].includes(text)
    : Number(text) === value || text.toLowerCase() === String(value).toLowerCase();

/**
 * Gives a function that names the place of a row that arrived at a time, each place once.
 * @param {TableInfo[]} tables
 * @param {TableInfo} info the table that the events are in
 * @param {string} timeColumn
 * @param {Cell[]} cells
 * @returns {(row: Row, arrival: number) => { cell: number, line: number, field: number } | undefined}
 */
export function recordingOf(tables, info, timeColumn, cells) {
  if (info.inputs.length > 0) return recordingOf(tables, tables[info.inputs[0]], timeColumn, cells);
  const { kind, target, site } = info.call;
  const cell = cells.find(({ id }) => id === placeOf(site)?.cell);
  const offset = kind === "markdown" && cell ? cell.source.indexOf(target) : -1;
  if (cell === undefined || offset < 0) return () => undefined;
  const firstLine = cell.source.slice(0, offset).split("\n").length - 1;
  const lines = String(target)
    .split("\n")
    .map((text, at) => ({ line: firstLine + at, fields: text.split("|").map((field) => field.trim()) }));
  const header = lines.find(({ fields }) => fields.includes("__time__") && fields.includes(timeColumn))?.fields ?? [];
  const field = header.indexOf("__time__");
  const free = new Set(lines.filter(({ fields }) => /^\d+$/.test(fields[field] ?? "")));
  return (row, arrival) => {
    const same = [...free].filter(({ fields }) =>
      header.every((name, at) => !Object.hasOwn(row, name) || spells(fields[at] ?? "", row[name])),
    );
    const found = same.find(({ fields }) => Number(fields[field]) === arrival) ?? same.at(0);
    if (found) free.delete(found);
    return found && { cell: cell.id, line: found.line, field };
  };
}
