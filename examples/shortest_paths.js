// The quickest way from a depot to each place, while roads open and close.
// On day 4 the last road out of the depot closes, and the ring road alone keeps no place reachable.
import * as rw from "rillway";

const roads = rw.io.csv.read("examples/data/roads.csv", {
  schema: { from: "string", to: "string", minutes: "int" },
  mode: "static",
  timeColumn: "day",
  diffColumn: "change",
});
const depot = rw.tableFromRows([{ place: "depot", minutes: 0 }]);

const quickest = rw.iterate(
  (known) =>
    known
      .join(roads, (k, road) => k.place.eq(road.from))
      .select((k, road) => ({ place: road.to, minutes: k.minutes.add(road.minutes) }))
      .concatReindex(depot)
      .groupBy("place")
      .reduce((way) => ({ place: way.place, minutes: rw.reducers.min(way.minutes) })),
  depot,
);

await quickest.printUpdates({ includeId: false });
