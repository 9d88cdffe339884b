// Pricing summary report.
import * as rw from "rillway";
import { readLines, revenue } from "./warehouse.js";

const { avg, count, sum } = rw.reducers;
const [, output] = rw.args;

const summary = readLines()
  .filter((l) => l.l_shipdate.le("1998-09-02"))
  .groupBy("l_returnflag", "l_linestatus")
  .reduce((l) => ({
    l_returnflag: l.l_returnflag,
    l_linestatus: l.l_linestatus,
    sum_qty: sum(l.l_quantity),
    sum_base_price: sum(l.l_extendedprice),
    sum_disc_price: sum(revenue(l)),
    sum_charge: sum(revenue(l).mul(l.l_tax.add(1))),
    avg_qty: avg(l.l_quantity),
    avg_price: avg(l.l_extendedprice),
    avg_disc: avg(l.l_discount),
    count_order: count(),
  }));

rw.io.csv.write(summary, output);
await rw.run();
