// Currency conversion: every bid, in euros.
import * as rw from "rillway";
import { readBids } from "./auctions.js";

const [, output] = rw.args;

const euros = readBids().select((b) => ({
  auction: b.auction,
  bidder: b.bidder,
  price: b.price.mul(0.908),
  date_time: b.date_time,
  extra: b.extra,
}));

rw.io.csv.write(euros, output);
await rw.run();
