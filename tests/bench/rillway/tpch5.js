// Local supplier volume: a year's revenue within each nation of one region.
import * as rw from "rillway";
import {
  readCustomers,
  readLines,
  readNations,
  readOrders,
  readRegions,
  readSuppliers,
  revenue,
} from "./warehouse.js";

const { sum } = rw.reducers;
const [, output] = rw.args;

const asia = readRegions().filter((r) => r.r_name.eq("ASIA"));
const orders = readOrders().filter((o) => o.o_orderdate.ge("1994-01-01").and(o.o_orderdate.lt("1995-01-01")));
const volumes = readNations()
  .join(asia, (n, r) => n.n_regionkey.eq(r.r_regionkey))
  .select((n) => ({ ...n }))
  .join(readCustomers(), (n, c) => n.n_nationkey.eq(c.c_nationkey))
  .select((n, c) => ({ ...n, c_custkey: c.c_custkey }))
  .join(orders, (c, o) => c.c_custkey.eq(o.o_custkey))
  .select((c, o) => ({ ...c, o_orderkey: o.o_orderkey }))
  .join(readLines(), (o, l) => o.o_orderkey.eq(l.l_orderkey))
  .select((o, l) => ({ ...o, l_suppkey: l.l_suppkey, revenue: revenue(l) }))
  .join(readSuppliers(), (l, s) => [l.l_suppkey.eq(s.s_suppkey), l.n_nationkey.eq(s.s_nationkey)])
  .select((l) => ({ ...l }))
  .groupBy("n_name")
  .reduce((l) => ({ n_name: l.n_name, revenue: sum(l.revenue) }));

rw.io.csv.write(volumes, output);
await rw.run();
