import * as rw from "rillway";
import { read } from "./input.js";

const [, output] = rw.args;

const events = read("events", { side: "int", sensor: "int", t: "int", value: "int" });
const [left, right] = events.split((e) => e.side.eq(0));
const pairs = left
  .intervalJoin(right, { leftTime: "t", rightTime: "t", lowerBound: -10000, upperBound: 10000, on: "sensor" })
  .select((l, r) => ({ left_t: l.t, right_t: r.t, total: l.value.add(r.value) }));

rw.io.csv.write(pairs, output);
await rw.run();
