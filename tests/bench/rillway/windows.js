import * as rw from "rillway";
import { read } from "./input.js";

const { count, max, sum } = rw.reducers;
const [, output] = rw.args;

const events = read("events", { sensor: "int", t: "int", value: "int" });
const windows = events
  .windowBy("t", { window: rw.sliding({ hop: 20, duration: 60 }), instance: "sensor" })
  .reduce((e, w) => ({
    sensor: w.instance,
    start: w.start,
    count: count(),
    total: sum(e.value),
    max_value: max(e.value),
  }));

rw.io.csv.write(windows, output);
await rw.run();
