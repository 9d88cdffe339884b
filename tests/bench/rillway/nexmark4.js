// The average winning price in each category.
import * as rw from "rillway";
import { winningBids } from "./auctions.js";

const { avg } = rw.reducers;
const [, output] = rw.args;

const prices = winningBids()
  .groupBy("category")
  .reduce((a) => ({ category: a.category, average: avg(a.final) }));

rw.io.csv.write(prices, output);
await rw.run();
