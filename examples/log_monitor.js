// Errors in the last 20 seconds of a log, every 10 seconds. Old windows leave the result and the memory.
// To follow a real log, leave out `mode` and `timeColumn`.
import * as rw from "rillway";

const { count, sum } = rw.reducers;

const log = rw.io.jsonlines.read("examples/data/log.jsonl", {
  schema: { at: "datetimeUtc", level: "string" },
  mode: "static",
  timeColumn: "arrival",
});

const recent = log
  .windowBy("at", {
    window: rw.sliding({ hop: "10s", duration: "20s" }),
    behavior: rw.commonBehavior({ cutoff: "5s", keepResults: false }),
  })
  .reduce((line, w) => ({
    until: w.end.dt.strftime("%T"),
    lines: count(),
    errors: sum(line.level.eq("error").cast("int")),
  }));

// The table that a dashboard would show.
const shown = new Map();
rw.io.subscribe(recent, {
  onChange({ row, diff }) {
    const cell = `${row.until} ${row.errors}/${row.lines}`;
    if (diff > 0) shown.set(cell, row);
    else shown.delete(cell);
  },
  onTimeEnd(time) {
    const alarm = [...shown.values()].some(({ errors }) => errors >= 3);
    console.log(`${time}: ${[...shown.keys()].sort().join("  ")}${alarm ? "  ALARM" : ""}`);
  },
});
await rw.run();
