import * as rw from "rillway";

const { count, sum } = rw.reducers;
const [input, output] = rw.args;

const events = rw.io.csv.read(`${input}/events.csv`, {
  schema: { sensor: "int", t: "int", value: "int" },
  mode: "static",
  timeColumn: "epoch",
});
const windows = events
  .windowBy("t", {
    window: rw.sliding({ hop: 20, duration: 60 }),
    instance: "sensor",
    behavior: rw.commonBehavior({ delay: 50, cutoff: 5 }),
  })
  .reduce((e, w) => ({ sensor: w.instance, start: w.start, count: count(), total: sum(e.value) }));

rw.io.csv.write(windows, output);
await rw.run();
