// Loops. The step runs once, on tables that stand for the previous iteration.

import { callable, isObject, kindOf, optionsOf } from "./plain.js";
import { newNumber } from "./record.js";
import { mistake } from "./site.js";
import { Table, derive } from "./table.js";

/**
 * @param {(tables: any) => unknown} step
 * @param {unknown} start a table, or an object of tables
 * @param {unknown} [given]
 * @returns {any} of the same shape as `start`
 */
export function iterate(step, start, given) {
  callable(step, "the step");
  if (start instanceof Table)
    return iterate(({ table }) => ({ table: step(table) }), { table: start }, given).table;
  if (!isObject(start))
    throw mistake(`iterate starts from a table or an object of tables, not ${kindOf(start)}`);
  const options = optionsOf(given);
  const loop = newNumber();
  const names = Object.keys(start);
  const parameters = names.map((name) => derive("parameter", [start[name]], { loop, name }));
  const results = step(Object.fromEntries(names.map((name, index) => [name, parameters[index]])));
  if (
    !isObject(results) ||
    Object.keys(results).length !== names.length ||
    !names.every((name) => name in results)
  ) {
    throw mistake(`the step must return what it gets: { ${names.join(", ")} }`);
  }
  const inputs = [...parameters, ...names.map((name) => results[name])];
  return Object.fromEntries(
    names.map((name, index) => [name, derive("loopResult", inputs, { loop, index, options })]),
  );
}
