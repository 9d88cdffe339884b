// The dataflow graph: one node for each call that made a table.

import { graphlib, layout } from "@dagrejs/dagre";

/** @import { Run } from "./run.js" */
/** @import { Epoch } from "./types.js" */

const PANEL_WIDTH = 450;
const NODE = { width: 132, height: 44 };
const EDGE_LABEL = { width: 30, height: 14, labelpos: /** @type {const} */ ("c") };

/** The positions in `run.tables` of all but the playground's own logs. @param {Run} run */
export const nodesOf = ({ tables, logs }) =>
  [...tables.keys()].filter((at) => tables[at].table !== logs.errors && tables[at].table !== logs.lateRows);

/** @type {(run: Run, numberAt: (at: number) => number, isSideways: boolean) => { width: number }} */
function laidOut(run, numberAt, isSideways) {
  const spacing = { nodesep: 12, ranksep: isSideways ? 16 : 30, edgesep: 10, marginx: 4, marginy: 4 };
  const graph = new graphlib.Graph().setGraph({ rankdir: isSideways ? "LR" : "TB", ...spacing });
  const nodes = nodesOf(run);
  for (const at of nodes) graph.setNode(String(at), { ...NODE });
  for (const at of nodes)
    for (const input of run.tables[at].inputs) graph.setEdge(String(input), String(at), { ...EDGE_LABEL });
  if (nodes.length > 0) layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  const edges = graph.edges().map((edge) => ({ ...graph.edge(edge), from: numberAt(Number(edge.v)) }));
  const parts = { nodes: nodes.map((at) => ({ ...graph.node(String(at)), table: numberAt(at) })), edges };
  return Object.assign(parts, { width, height, isSideways });
}

/** Downwards, unless that is too wide for the panel and sideways is narrower. @param {Run} run @param {(at: number) => number} numberAt */
export function layOut(run, numberAt) {
  const downwards = laidOut(run, numberAt, false);
  const sideways = downwards.width > PANEL_WIDTH ? laidOut(run, numberAt, true) : downwards;
  return sideways.width < downwards.width ? sideways : downwards;
}

/** For each table, the updates that left it in the shown epoch and the rows that its operators keep. @param {Run} run */
export function activityOf({ history, tables }) {
  const { current } = history;
  /** Inside a loop only the operators have counts, and the last one's is the table's. @param {Epoch | undefined} epoch */
  const totals = (epoch) => new Map(epoch?.operators.map(({ table, rowsOut }) => [table, rowsOut]));
  const [now, before] = [totals(current), totals(history.epoch(history.position - 1))];
  const activity = tables.map(({ table, watched }, at) => ({
    crossed: watched ? (current?.updates.get(table)?.length ?? 0) : (now.get(at) ?? 0) - (before.get(at) ?? 0),
    state: 0,
  }));
  for (const { table, stateRows } of current?.operators ?? [])
    if (table !== null && table < tables.length) activity[table].state += stateRows;
  return activity;
}
