// The global `console`.
/* global performance */
import { format, inspect } from "./inspect.js";
import { native } from "./native.js";

/** @param {unknown[]} values */
const log = (...values) => native.print(format(values));
/** @param {unknown[]} values */
const warn = (...values) => native.warn(format(values));

/** @param {unknown} rows */
function table(rows) {
  if (typeof rows !== "object" || rows === null) return log(rows);
  const records = Object.entries(rows).map(([index, row]) => ({
    "(index)": index,
    ...Object.fromEntries(
      Object.entries(row === Object(row) ? row : { Values: row }).map(([name, cell]) => [
        name,
        inspect(cell),
      ]),
    ),
  }));
  const names = [...new Set(records.flatMap(Object.keys))];
  const lines = [
    names,
    ...records.map((record) => names.map((name) => String(Reflect.get(record, name) ?? ""))),
  ];
  const widths = names.map((_, at) => lines.reduce((most, cells) => Math.max(most, cells[at].length), 0));
  log(lines.map((cells) => `│ ${cells.map((cell, at) => cell.padEnd(widths[at])).join(" │ ")} │`).join("\n"));
}

/** @type {Map<string, number>} */
const started = new Map();

export const console = {
  log,
  info: log,
  debug: log,
  warn,
  error: warn,
  table,
  /** @type {(holds: unknown, ...values: unknown[]) => void} */
  assert: (holds, ...values) => void (holds || warn(`Assertion failed: ${format(values)}`)),
  time: (label = "default") => void started.set(label, performance.now()),
  timeEnd(label = "default") {
    log(`${label}: ${(performance.now() - Number(started.get(label))).toFixed(3)}ms`);
    started.delete(label);
  },
};
