import * as rw from "rillway";
import { read } from "./input.js";

const { count, sum } = rw.reducers;
const [, output] = rw.args;

const orders = read("orders", { order_id: "int", customer_id: "int", amount: "int" });
const customers = read("customers", { customer_id: "int", name: "string", region: "string" });
const regions = orders
  .join(customers, "customer_id")
  .select((o, c) => ({ region: c.region, amount: o.amount }))
  .groupBy("region")
  .reduce((o) => ({ region: o.region, count: count(), total: sum(o.amount) }));

rw.io.csv.write(regions, output);
await rw.run();
