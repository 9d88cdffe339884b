import * as rw from "rillway";
import { read } from "./input.js";

const { count, sum } = rw.reducers;
const [, output] = rw.args;

const events = read("events", { sensor: "int", t: "int", value: "int" });
const sessions = events
  .windowBy("t", { window: rw.session({ maxGap: 10000 }), instance: "sensor" })
  .reduce((e, w) => ({
    sensor: w.instance,
    start: w.start,
    last: w.end,
    count: count(),
    total: sum(e.value),
  }));

rw.io.csv.write(sessions, output);
await rw.run();
