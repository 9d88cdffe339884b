// Shipping priority: the ten unshipped orders of the highest value.
import * as rw from "rillway";
import { readCustomers, readLines, readOrders, revenue } from "./warehouse.js";

const { sum } = rw.reducers;
const [, output] = rw.args;

const builders = readCustomers().filter((c) => c.c_mktsegment.eq("BUILDING"));
const unshipped = readLines().filter((l) => l.l_shipdate.gt("1995-03-15"));
const top = readOrders()
  .filter((o) => o.o_orderdate.lt("1995-03-15"))
  .join(builders, (o, c) => o.o_custkey.eq(c.c_custkey))
  .select((o) => ({ ...o }))
  .join(unshipped, (o, l) => o.o_orderkey.eq(l.l_orderkey))
  .select((o, l) => ({ ...o, revenue: revenue(l) }))
  .groupBy("o_orderkey", "o_orderdate", "o_shippriority")
  .reduce((o) => ({
    o_orderkey: o.o_orderkey,
    revenue: sum(o.revenue),
    o_orderdate: o.o_orderdate,
    o_shippriority: o.o_shippriority,
  }))
  .topK(10, { by: (o) => rw.makeTuple(o.revenue.neg(), o.o_orderdate, o.o_orderkey) })
  .without("rank");

rw.io.csv.write(top, output);
await rw.run();
