import * as rw from "rillway";

const { count, sum } = rw.reducers;
const [input, output] = rw.args;

const events = rw.io.csv.read(`${input}/events.csv`, {
  schema: { sensor: "int", t: "int", value: "int" },
  mode: "static",
  timeColumn: "epoch",
});
const sessions = events
  .windowBy("t", { window: rw.session({ maxGap: 10000 }), instance: "sensor" })
  .reduce((e, w) => ({ sensor: w.instance, start: w.start, last: w.end, count: count(), total: sum(e.value) }));

rw.io.csv.write(sessions, output);
await rw.run();
