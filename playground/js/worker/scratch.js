// Checks the shown moment against a run from scratch: the cells run again, on inputs that hold only their current rows.

import * as rw from "rillway";

import { Workbook, messageOf } from "./cells.js";
import { fingerprint, shortened } from "./text.js";

/** @import { Evaluation } from "./cells.js" */
/** @import { Run } from "./run.js" */
/** @import { Row, Table, TableInfo } from "./types.js" */

const ID = "__row_id__";
const HISTORY_OPS = `forget buffer ignoreLate deduplicate toStream streamToTable removeRetractions awaitFutures
  inactivityDetection errorLog lateRows`.split(/\s+/);
const HISTORY_REDUCERS = ["earliest", "latest", "statefulSingle", "statefulMany"];

/** @type {(part: any) => string | undefined} */
function objectionToExpression(part) {
  if (typeof part !== "object" || part === null || "literal" in part) return undefined;
  if (HISTORY_REDUCERS.includes(part.reducer)) return `${part.reducer} depends on the order of arrival`;
  if ("function" in part && !part.reducer && !part.options?.deterministic)
    return "a function is not marked deterministic";
  return Object.values(part).map(objectionToExpression).find(Boolean);
}

/** Why the call's result is no function of its inputs' current rows. @param {TableInfo} info */
function objectionToCall({ op, call }) {
  if (op === "input") return undefined;
  if (HISTORY_OPS.includes(op)) return `${op} depends on the order of arrival`;
  if (call.kind === "asofNow") return "asofNowJoin depends on the order of arrival";
  return call.options?.behavior ? "a behavior depends on the order of arrival" : objectionToExpression(call);
}

/** The same rows with the same ids, since ids break ties. @type {(table: Table, rows: { id: string, row: Row }[]) => Table} */
function frozen(table, rows) {
  const schema = /** @type {any} */ ({ ...table.schema, [ID]: "pointer" });
  const copy = /** @type {Table} */ (
    rw.tableFromRows(
      rows.map(({ id, row }) => ({ ...row, [ID]: id })),
      { schema, primaryKey: [ID] },
    )
  );
  return copy.withId(ID).without(ID);
}

/** @type {(shown: Row[], fresh: Row[]) => string | undefined} */
function difference(shown, fresh) {
  const surplus = new Map();
  for (const print of shown.map(fingerprint)) surplus.set(print, (surplus.get(print) ?? 0) + 1);
  for (const print of fresh.map(fingerprint)) surplus.set(print, (surplus.get(print) ?? 0) - 1);
  const [print, count] = [...surplus].find(([, count]) => count !== 0) ?? [];
  return print && shortened(`the run from scratch ${count > 0 ? "lacks" : "also has"} ${print}`);
}

/** @type {(run: Run, evaluations: Evaluation[], nameOf: (table: Table) => string) => Promise<object[]>} */
export async function checkFromScratch({ history, tables }, evaluations, nameOf) {
  const inputs = new Set(evaluations.flatMap(({ inputs }) => inputs));
  const shown = new Map(tables.map(({ table }) => [table, history.rowsOf(table).list()]));
  const isWhole = (/** @type {Table} */ table) => history.rowsOf(table).kept === history.rowsOf(table).count;
  /** @type {Map<Table, string | undefined>} */
  const objections = new Map();
  for (const info of tables) {
    const inherited = info.inputs.map((input) => objections.get(tables[input].table)).find(Boolean);
    const clock = info.op === "input" && !inputs.has(info.table) ? "it reads the clock" : undefined;
    const size = isWhole(info.table) ? undefined : "there are more rows than the playground keeps";
    objections.set(info.table, inherited ?? objectionToCall(info) ?? clock ?? size);
  }

  const workbook = new Workbook();
  workbook.replaceInput = (cell, nth) => {
    const table = evaluations.find((evaluation) => evaluation.cell.id === cell)?.inputs[nth];
    const rows = table && shown.get(table);
    return table && rows && frozen(table, rows);
  };
  const again = (await workbook.evaluate(evaluations.map(({ cell }) => cell))) ?? [];
  const twins = new Map(
    evaluations.flatMap(({ tables }, at) => tables.map((table, nth) => [table, again[at].tables.at(nth)])),
  );

  const verdicts = [];
  for (const [table, twin] of twins) {
    const [name, rows, objection] = [nameOf(table), shown.get(table), objections.get(table)];
    if (rows === undefined || inputs.has(table)) continue;
    if (objection || twin === undefined) {
      verdicts.push({ name, outcome: "skipped", detail: objection ?? "its cell did not make it a second time" });
      continue;
    }
    const differs = await twin.collect({ onError: "continue" }).then(
      (fresh) =>
        difference(
          rows.map(({ row }) => row),
          fresh,
        ),
      messageOf,
    );
    verdicts.push({
      name,
      outcome: differs ? "differs" : "same",
      detail: differs ?? `${rows.length} ${rows.length === 1 ? "row" : "rows"}`,
    });
  }
  workbook.clear();
  return verdicts;
}
