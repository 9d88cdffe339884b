// An alert for a device that uses too little power in a quarter of an hour.
// A window that has only just begun always looks low, so the alert has to wait for the window's end.
import * as rw from "rillway";

const readings = rw.io.csv.read("examples/data/power.csv", {
  schema: { device: "string", at: "datetimeUtc", kwh: "float" },
  mode: "static",
  timeColumn: "arrival",
});

const alerts = (behavior) =>
  readings
    .windowBy("at", { window: rw.tumbling({ duration: "15m" }), instance: "device", behavior })
    .reduce((r, w) => ({
      device: w.instance,
      from: w.start.dt.strftime("%H:%M"),
      kwh: rw.reducers.sum(r.kwh).num.round(2),
    }))
    .filter((usage) => usage.kwh.lt(0.7));

const hasty = await alerts(undefined).collectUpdates();
console.log(`Without waiting, ${hasty.filter(({ diff }) => diff < 0).length} alerts are raised and taken back.`);

console.log("Waiting for the window, and five more minutes for late readings:");
await alerts(rw.exactlyOnceBehavior({ shift: "5m" })).printUpdates({ includeId: false });
