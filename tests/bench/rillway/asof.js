import * as rw from "rillway";
import { read } from "./input.js";

const [, output] = rw.args;

const events = read("events", { side: "int", sensor: "int", t: "int", value: "int" });
const [left, right] = events.split((e) => e.side.eq(0));
const pairs = left.asofJoin(right, { leftTime: "t", rightTime: "t", on: "sensor" }).select((l, r) => ({
  left_t: l.t,
  right_t: rw.coalesce(r.t, -1),
  total: l.value.add(rw.coalesce(r.value, 0)),
}));

rw.io.csv.write(pairs, output);
await rw.run();
