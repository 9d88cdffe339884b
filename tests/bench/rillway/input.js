// Opens a workload's tables in the form that the input folder's `layout.json` gives. Without a variation,
// `read` is one call of `rw.io.csv.read` or `rw.io.jsonlines.read`.
import * as rw from "rillway";

const [folder] = rw.args;
const { default: layout } = await import(`${folder}/layout.json`, { with: { type: "json" } });

const TYPES = { BIGINT: "int", DOUBLE: "float", VARCHAR: "string" };
const STAGES = 100;

/** @type {(object: object, change: (name: string, value: any) => any) => object} */
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(name, value)]));

/**
 * @param {string} name
 * @param {Record<string, string>} columns
 */
export function read(name, columns) {
  const { file, columns: stored, nested, nullable, padding, chained } = layout[name];
  const padded = { ...columns, ...Object.fromEntries(padding.map((pad) => [pad, TYPES[stored[pad]]])) };
  const schema = mapValues(padded, (column, type) => (nullable.includes(column) ? `${type}?` : type));

  let table = (file.endsWith(".csv") ? rw.io.csv : rw.io.jsonlines).read(`${folder}/${file}`, {
    schema,
    mode: "static",
    ...(nested && { paths: mapValues(schema, (column) => `payload.record.${column}`) }),
    ...(stored.epoch && { timeColumn: "epoch" }),
    ...(stored.diff && { diffColumn: "diff" }),
  });
  const numbers = Object.keys(columns).filter((column) => ["int?", "float?"].includes(schema[column]));
  if (numbers.length > 0) {
    table = table.withColumns((r) => Object.fromEntries(numbers.map((n) => [n, rw.coalesce(r[n], 0)])));
  }
  return chained ? lengthen(table, chained) : table;
}

/**
 * Five operators a stage stir a number, which in the end decides whether its row stays.
 * @param {rw.Table} rows
 * @param {string} column
 */
function lengthen(rows, column) {
  let table = rows.withColumns((r) => ({ mark: r[column].mod(1009) }));
  for (let stage = 0; stage < STAGES; stage++) {
    const [low, high] = table.split((r) => r.mark.lt(500));
    const factor = stage + 2;
    const raised = low.withColumns((r) => ({ mark: r.mark.add(509) }));
    const lowered = high.withColumns((r) => ({ mark: r.mark.sub(500).mul(factor).mod(509) }));
    table = raised.concatReindex(lowered);
  }
  return table.filter((r) => r.mark.mod(10).ne(0)).without("mark");
}
