// Event time against arrival, for one temporal call. The watermarks and the late rows are the engine's own.

import { recordingOf } from "./recording.js";
import { describe, shortened, typeText } from "./text.js";
import { Timing, pointOf, timeColumnsOf } from "./timing.js";

/** @import { Run } from "./run.js" */
/** @import { Cell, Epoch, TableInfo } from "./types.js" */

const MAX_EPOCHS = 30;
/** Beyond this, each epoch is sampled. */
const MAX_EVENTS = 300;
const MAX_TAG_LENGTH = 6;

const GATES = ["buffer", "ignore late", "forget", "sessions"];

/** Each side has the same number of gates, and the first sees all its rows. @type {(epoch: Epoch | undefined, table: number, sides: number) => number[]} */
function watermarksOf(epoch, table, sides) {
  const gates = epoch?.operators.filter((operator) => operator.table === table && GATES.includes(operator.kind)) ?? [];
  return Array.from({ length: sides }, (_, side) => pointOf(gates[(side * gates.length) / sides]?.watermark ?? null));
}

/** @type {(run: Run, info: TableInfo, cells: Cell[]) => object} */
export function plotOf({ history, tables, logs, past, isEnding, isRecorded }, info, cells) {
  const columns = timeColumnsOf(info);
  const inputs = columns.map((_, side) => tables[info.inputs[side]]);
  const timing = new Timing(info, typeText(inputs[0].schema[columns[0]]).startsWith("datetime"));
  const epochs = past.slice(-MAX_EPOCHS);
  const arrivals = epochs.map(({ stamp }) => stamp);
  const earlier = past.at(-MAX_EPOCHS - 1);
  const [start, ...marks] = [earlier, ...epochs].map((epoch) =>
    watermarksOf(epoch, tables.indexOf(info), columns.length),
  );

  const events = inputs.flatMap((input, side) => {
    const [column, placeOf] = [columns[side], recordingOf(tables, input, columns[side], cells)];
    return epochs.flatMap(({ updates }, at) => {
      const lateRows = (updates.get(logs.lateRows) ?? []).filter(({ row }) => row.site === info.site);
      const late = new Set(lateRows.map(({ row }) => pointOf(row.row?.[column] ?? null)));
      const added = (updates.get(input.table) ?? []).filter(({ diff }) => diff > 0);
      const stride = Math.ceil((added.length * epochs.length) / MAX_EVENTS / (isRecorded ? 4 : 1));
      return added
        .filter(({ row }, nth) => nth % stride === 0 && Number.isFinite(pointOf(row[column])))
        .map(({ id, row }) => {
          const label = shortened(
            Object.entries(row)
              .map(([name, value]) => `${name} ${describe(value)}`)
              .join(", "),
          );
          const [time, place] = [pointOf(row[column]), isRecorded ? placeOf(row, arrivals[at]) : undefined];
          const tag = Object.values(row).find((value) => typeof value === "string" && value.length <= MAX_TAG_LENGTH);
          // Calls that a helper function makes share their site, so this one's own watermark must agree.
          const isLate = late.has(time) && timing.mayBeLate(time, (marks[at - 1] ?? start)[side]);
          return { id, side, arrival: arrivals[at], time, label, tag, place, isLate };
        });
    });
  });

  const hasEnded = isEnding && history.position === history.last;
  const now = columns.map((_, side) => (hasEnded ? Infinity : (marks.at(-1)?.[side] ?? NaN)));
  const windows = timing.windowsOver(events.map(({ time }) => time));
  /** @param {(typeof events)[number]} event */
  const fateOf = ({ id, side, time, isLate }) => {
    if (isLate) return "late";
    if (info.op === "forget" && history.rowsOf(info.table).get(id) === undefined) return "forgotten";
    return timing.releaseOf(time, windows) > now[side] ? "held" : "counted";
  };
  /** The arrival after which a window took no more rows. @param {number} end */
  const closedAt = (end) => arrivals[marks.findIndex(([mark]) => mark >= timing.closingOf(end))];
  return {
    plot: {
      column: columns[0],
      isDatetime: timing.isDatetime,
      isRecorded,
      arrivals,
      // In the order of their lines, which a move leaves alone, so that a dot keeps its element and the focus.
      events: events
        .map((event) => ({ ...event, fate: fateOf(event) }))
        .sort((a, b) => (a.place?.line ?? 0) - (b.place?.line ?? 0)),
      windows: windows.map(([start, end]) => ({ start, end, closedAt: closedAt(end) })),
      watermarks: columns
        .map((_, side) =>
          arrivals.map((arrival, at) => [arrival, marks[at][side]]).filter(([, mark]) => Number.isFinite(mark)),
        )
        .filter((steps) => steps.length > 0),
    },
  };
}
