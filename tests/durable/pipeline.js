// A pipeline with every kind of state. Its arguments are the folder to write to, the option `persistence` as
// JSON, and optionally the path of the component geo.wasm.
import * as rw from "rillway";

const { count, max, min, statefulMany, sum, udfReducer } = rw.reducers;
const [out, persistence, component] = rw.args;
const read = (name, schema, options) =>
  rw.io.csv.read(`in/${name}.csv`, { schema, mode: "static", timeColumn: "epoch", ...options });
const write = (name, table) => rw.io.jsonlines.write(table, `${out}/${name}.jsonl`);

const items = read("items", { key: "int", shop: "int", amount: "int" }, { diffColumn: "diff" });
const shops = read("shops", { shop: "int", city: "string" }, { primaryKey: ["shop"] });
const events = read("events", { shop: "int", t: "int", value: "float" });
const edges = read("edges", { from: "int", to: "int" }, { diffColumn: "diff" });

const placed = items
  .join(shops, "shop", { how: "left" })
  .select((item, shop) => ({ city: shop.city, amount: item.amount }));
const cities = placed
  .groupBy("city")
  .reduce((r) => ({ city: r.city, total: sum(r.amount), least: min(r.amount) }));
write("cities", cities);
write("top", items.topK(2, { by: "amount", instance: "shop" }));

const totals = (e, w) => ({
  shop: w.instance,
  start: w.start,
  n: count(),
  total: sum(e.value),
  most: max(e.value),
});
const windows = (window, behavior) =>
  events.windowBy("t", { window, behavior, instance: "shop" }).reduce(totals);
write(
  "sliding",
  windows(
    rw.sliding({ hop: 10, duration: 30 }),
    rw.commonBehavior({ delay: 10, cutoff: 5, keepResults: false }),
  ),
);
write("once", windows(rw.tumbling({ duration: 20 }), rw.exactlyOnceBehavior()));
write("sessions", windows(rw.session({ maxGap: 4 }), rw.commonBehavior({ cutoff: 10 })));
const nearby = {
  leftTime: "t",
  rightTime: "t",
  lowerBound: 1,
  upperBound: 3,
  on: "shop",
  behavior: rw.commonBehavior({ cutoff: 10 }),
};
write(
  "nearby",
  events.intervalJoin(events.select("shop", "t"), nearby).select((a, b) => ({ a: a.t, b: b.t })),
);
write(
  "records",
  events.deduplicate({ value: "value", instance: "shop", acceptor: (value, best) => value > best }),
);

const roots = rw.tableFromRows([{ node: 0 }]);
const step = (reached) => {
  const next = reached
    .join(edges, (r, edge) => r.node.eq(edge.from))
    .select((_, edge) => ({ node: edge.to }));
  return next
    .concatReindex(roots)
    .groupBy("node")
    .reduce((r) => ({ node: r.node }));
};
write("reached", rw.iterate(step, roots));

const epochsSeen = statefulMany((state, rows) => (state ?? 0) + 1000 + rows.length, { returns: "int" });
const squares = udfReducer(
  { fromRow: ([x]) => x * x, update: (a, b) => a + b, retract: (a, b) => a - b, computeResult: (a) => a },
  { returns: "int" },
);
write(
  "scripted",
  items
    .groupBy("shop")
    .reduce((r) => ({ shop: r.shop, seen: epochsSeen(r.amount), squares: squares(r.amount) })),
);

let calls = 0;
const luck = rw.udf(() => (calls++ === 0 && console.log("running"), Math.random()), { returns: "float" });
write(
  "luck",
  items.select((r) => ({ key: r.key, luck: luck(r.key) })),
);

if (component) {
  const geo = await rw.component(component);
  write(
    "variance",
    items.groupBy("shop").reduce((r) => ({ shop: r.shop, variance: geo.variance(r.amount) })),
  );
  write(
    "distance",
    cities.select((r) => ({ km: geo.haversine(0, 0, 0, r.total.div(1000)) })),
  );
}
rw.io.subscribe(cities, { onChange: (change) => console.log(JSON.stringify(change)) });

console.log("starting");
await rw.run({ persistence: JSON.parse(persistence) });
