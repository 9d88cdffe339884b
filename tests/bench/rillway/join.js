import * as rw from "rillway";

const { count, sum } = rw.reducers;
const [input, output] = rw.args;

const orders = rw.io.csv.read(`${input}/orders.csv`, {
  schema: { order_id: "int", customer_id: "int", amount: "int" },
  mode: "static",
});
const customers = rw.io.csv.read(`${input}/customers.csv`, {
  schema: { customer_id: "int", name: "string", region: "string" },
  mode: "static",
});
const regions = orders
  .join(customers, "customer_id")
  .select((o, c) => ({ region: c.region, amount: o.amount }))
  .groupBy("region")
  .reduce((o) => ({ region: o.region, count: count(), total: sum(o.amount) }));

rw.io.csv.write(regions, output);
await rw.run();
