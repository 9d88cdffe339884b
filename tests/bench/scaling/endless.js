// Pipelines with a cutoff, whose memory must not grow with the stream: `-- NAME FILE`.
import * as rw from "rillway";
import { chunks } from "./cases.js";

const [name, path] = rw.args;
const events = rw.io.csv.read(path, {
  schema: { side: "int", sensor: "int", t: "int", value: "int" },
  mode: "static",
  timeColumn: "epoch",
});

const behavior = rw.commonBehavior({ cutoff: 50000 });
const [left, right] = events.split((e) => e.side.eq(0));
const joining = { leftTime: "t", rightTime: "t", on: "sensor", behavior };
const both = (l, r) => ({ left: l.value, right: r.value });

const PIPELINES = {
  windows: () =>
    events
      .windowBy("t", { window: rw.sliding({ hop: 10000, duration: 30000 }), instance: "sensor", behavior })
      .reduce((e, w) => ({ sensor: w.instance, start: w.start, total: rw.reducers.sum(e.value) })),
  interval: () => left.intervalJoin(right, { ...joining, lowerBound: -1000, upperBound: 1000 }).select(both),
  asof: () => left.asofJoin(right, joining).select(both),
  chunks() {
    const recent = events.forget("t", 50000, { markForgettingRecords: true });
    return chunks(recent, (e) => e.t.mod(20).eq(0)).filterOutResultsOfForgetting();
  },
};

rw.io.null.write(PIPELINES[name]());
await rw.run();
