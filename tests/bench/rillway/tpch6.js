// Forecasting revenue change: what a year's small discounts cost.
import * as rw from "rillway";
import { readLines } from "./warehouse.js";

const { sum } = rw.reducers;
const [, output] = rw.args;

const forecast = readLines()
  .filter((l) => l.l_shipdate.ge("1994-01-01").and(l.l_shipdate.lt("1995-01-01")))
  .filter((l) => l.l_discount.ge(0.05).and(l.l_discount.le(0.07)).and(l.l_quantity.lt(24)))
  .reduce((l) => ({ revenue: sum(l.l_extendedprice.mul(l.l_discount)) }));

rw.io.csv.write(forecast, output);
await rw.run();
