// The API's names for completion, read off the package itself.

import * as rw from "rillway";

/** @param {object} value */
const methodsOf = (value) =>
  Object.getOwnPropertyNames(Object.getPrototypeOf(value)).filter((name) => name !== "constructor");

export function vocabulary() {
  return {
    rw: Object.keys(rw),
    reducers: Object.keys(rw.reducers),
    io: Object.keys(rw.io),
    table: methodsOf(rw.tableFromRows([{ a: 0 }])),
    expression: methodsOf(rw.lit(0)),
  };
}
