// Inputs and outputs. Which of them a host has, and what their options mean, is the engine's business.

import { callable, isObject, kindOf, optionsOf } from "./plain.js";
import { Handle, Verbatim } from "./record.js";
import { columnsOf } from "./rows.js";
import { outputs, updatesOf } from "./run.js";
import { mistake } from "./site.js";
import { derive, nodeOf, outputOf } from "./table.js";

/** @typedef {import("./table.js").Table} Table */

/** As in the engine, which would hear of it only once every row has a cell for every name. */
const MAX_COLUMNS = 4096;

/** @type {(kind: string, target: unknown, options: unknown) => Table} */
export function inputOf(kind, target, given) {
  const { schema, ...options } = optionsOf(given);
  if (schema !== undefined && !isObject(schema)) {
    throw mistake(`the option "schema" must be an object such as { name: "string" }, not ${kindOf(schema)}`);
  }
  return derive("input", [], {
    kind,
    target,
    options: { ...options, schema: schema && Object.entries(schema) },
  });
}

/** @type {(text: unknown, options?: unknown) => Table} */
export const tableFromMarkdown = (text, options) => inputOf("markdown", text, options);

/** @type {(rows: unknown, options?: unknown) => Table} */
export function tableFromRows(rows, given) {
  if (!Array.isArray(rows)) throw mistake(`tableFromRows takes an array of objects, not ${kindOf(rows)}`);
  const options = optionsOf(given);
  const declared = isObject(options.schema) ? Object.keys(options.schema) : [];
  /** @type {Set<string>} */
  const names = new Set();
  for (const row of rows) for (const name of Object.keys(row ?? {})) names.add(name);
  const columns = [...new Set([...names, ...declared])];
  if (columns.length > MAX_COLUMNS)
    throw mistake(`a table has at most ${MAX_COLUMNS} columns, not ${columns.length}`);
  const cells = columnsOf(rows, columns, (row, message) => {
    throw mistake(`row ${row + 1}: ${message}`);
  });
  // A Date crosses as text, so its column has to say what it is.
  columns.forEach((name, column) => {
    const first = cells[column].findIndex((cell) => cell !== null);
    if (declared.includes(name) || !(rows[first]?.[name] instanceof Date)) return;
    options.schema = {
      ...options.schema,
      [name]: cells[column].includes(null) ? "datetimeUtc?" : "datetimeUtc",
    };
  });
  return inputOf(
    "rows",
    new Verbatim({ columns, rows: rows.map((_, row) => cells.map((column) => column[row])) }),
    options,
  );
}

/** @type {(iterable: any, options: unknown, toRow?: (item: unknown) => unknown) => Table} */
export function feedOf(iterable, options, toRow) {
  if (
    typeof iterable !== "object" ||
    iterable === null ||
    !(Symbol.iterator in iterable || Symbol.asyncIterator in iterable)
  ) {
    throw mistake(`expected an iterable or an async iterable, not ${kindOf(iterable)}`);
  }
  const source = new Handle({ iterable, toRow });
  const table = inputOf("feed", source, options);
  source.value.names = nodeOf(table).names;
  return table;
}

/** @type {(table: unknown, callbacks: unknown) => void} */
function subscribe(table, given) {
  const callbacks = optionsOf(given, ["onChange", "onTimeEnd", "onEnd"]);
  for (const [name, callback] of Object.entries(callbacks)) callable(callback, name);
  const { onChange, onTimeEnd, onEnd } = callbacks;
  const { names } = nodeOf(table);
  /** @type {import("./run.js").Listener["receive"]} */
  const receive = async (event) => {
    if (event.kind === "timeEnd") return onTimeEnd?.(event.detail);
    for (const update of onChange ? updatesOf(event, names) : []) {
      const result = onChange(update);
      if (typeof result?.then === "function") await result;
    }
  };
  write("subscribe", table, new Handle({ receive, end: onEnd }));
}

/** @type {(kind: string, table: unknown, target: unknown, options?: unknown) => void} */
function write(kind, table, target, options) {
  outputs.push(outputOf(kind, table, target, options));
}

/** A connector whose first argument says where it reads or writes. @param {string} kind */
const connector = (kind) => ({
  /** @type {(target: unknown, options?: unknown) => Table} */
  read: (target, options) => inputOf(kind, target, options),
  /** @type {(table: unknown, target: unknown, options?: unknown) => void} */
  write: (table, target, options) => write(kind, table, target, options),
});

export const io = Object.freeze({
  csv: connector("csv"),
  jsonlines: connector("jsonlines"),
  plaintext: connector("plaintext"),
  parquet: connector("parquet"),
  kafka: connector("kafka"),
  debezium: { read: connector("debezium").read },
  postgres: {
    /** @type {(table: unknown, url: unknown, tableName: unknown, options?: unknown) => void} */
    write: (table, url, tableName, options) => write("postgres", table, [url, tableName], options),
  },
  http: { read: (/** @type {unknown} */ options) => inputOf("http", null, options) },
  null: {
    /** @type {(table: unknown, options?: unknown) => void} */
    write: (table, options) => write("null", table, null, options),
  },
  fromIterable: (/** @type {unknown} */ iterable, /** @type {unknown} */ options) =>
    feedOf(iterable, options),
  subscribe,
});

export const errorLog = () => derive("errorLog", []);
export const lateRows = () => derive("lateRows", []);
