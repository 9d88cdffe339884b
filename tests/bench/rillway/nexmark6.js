// Each seller's average winning price in their last ten auctions.
import * as rw from "rillway";
import { winningBids } from "./auctions.js";

const { avg } = rw.reducers;
const [, output] = rw.args;

const prices = winningBids()
  .topK(10, { by: (a) => rw.makeTuple(a.expires, a.id), descending: true, instance: "seller" })
  .groupBy("seller")
  .reduce((a) => ({ seller: a.seller, average: avg(a.final) }));

rw.io.csv.write(prices, output);
await rw.run();
