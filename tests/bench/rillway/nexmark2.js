// Selection: the bids on a few auctions.
import * as rw from "rillway";
import { readBids } from "./auctions.js";

const [, output] = rw.args;

const chosen = readBids()
  .filter((b) => b.auction.mod(123).eq(0))
  .select("auction", "price");

rw.io.csv.write(chosen, output);
await rw.run();
