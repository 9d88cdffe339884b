import * as rw from "rillway";

// %% markdown
// # A changing graph
//
// How many minutes is it from the depot to each place? `rw.iterate` repeats a step until nothing changes: from every
// place that is known, follow every road, and keep the quickest way. Meanwhile roads open, and at time 10 one closes.

// %% rows chart
const roads = rw.tableFromMarkdown(`
  id | from   | to     | minutes | __time__ | __diff__
  1  | depot  | mill   | 7       | 2        | 1
  2  | mill   | farm   | 9       | 4        | 1
  3  | farm   | quay   | 5       | 6        | 1
  4  | quay   | mill   | 4       | 6        | 1
  5  | depot  | farm   | 10      | 8        | 1
  1  | depot  | mill   | 7       | 10       | -1
  6  | quay   | tower  | 6       | 12       | 1
`);
const depot = rw.tableFromRows([{ place: "depot", minutes: 0 }]);

const oneRoadFurther = (known) =>
  known
    .join(roads, (k, road) => k.place.eq(road.from))
    .select((k, road) => ({
      place: road.to,
      minutes: k.minutes.add(road.minutes),
    }))
    .concatReindex(depot)
    .groupBy("place")
    .reduce((way) => ({
      place: way.place,
      minutes: rw.reducers.min(way.minutes),
    }));
const quickest = rw.iterate(oneRoadFurther, depot);

await roads.print();
await quickest.print();

// %% markdown
// ## Only what changed
//
// The loop does not start again for a new road. It revisits the places whose answer the road can affect, and the rest
// send no update at all.

// %%
await quickest.printUpdates();

// %% markdown
// > **Try it.** Delete the road from the depot to the farm. Farm, quay and mill still form a ring, and each could vouch
// > for the next, but all three are retracted: the result is always what a fresh run would give. **Check from scratch**
// > confirms it.
//
// ## Built on a loop
//
// A loop's result is a table like any other. These places have a road, but no way to it from the depot.

// %%
const cutOff = roads
  .groupBy("to")
  .reduce((road) => ({ place: road.to }))
  .difference(quickest);

await cutOff.print();
