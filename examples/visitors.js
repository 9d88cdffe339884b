// Distinct visitors per hour, under each behavior. Two visits of the 9 o'clock hour are reported late:
// Mia's (time 5) a little, and Lev's (time 7) by a lot.
import * as rw from "rillway";

const visits = rw.io.csv.read("examples/data/visits.csv", {
  schema: { visitor: "string", at: "datetime" },
  mode: "static",
  timeColumn: "arrival",
});

const behaviors = {
  "No behavior: at once and exact, and every hour is kept": undefined,
  "A delay: fewer updates, later": rw.commonBehavior({ delay: "50m" }),
  "A cutoff: memory is bounded, and Lev is not counted": rw.commonBehavior({ cutoff: "10m" }),
  "A cutoff that also drops old results": rw.commonBehavior({ cutoff: "10m", keepResults: false }),
  "Exactly once: one result an hour, never revised": rw.exactlyOnceBehavior({ shift: "10m" }),
};

for (const [title, behavior] of Object.entries(behaviors)) {
  const hourly = visits
    .windowBy("at", { window: rw.tumbling({ duration: "1h" }), behavior })
    .reduce((v, w) => ({ hour: w.start.dt.hour(), visitors: rw.reducers.countDistinct(v.visitor) }));
  console.log(`\n${title}`);
  await hourly.printUpdates({ includeId: false });
}
