// The highest bids of every ten seconds.
import * as rw from "rillway";
import { readBids } from "./auctions.js";

const { max } = rw.reducers;
const [, output] = rw.args;

const bids = readBids();
const highest = bids
  .windowBy("date_time", { window: rw.tumbling({ duration: 10_000 }) })
  .reduce((b, w) => ({ start: w.start, end: w.end, price: max(b.price) }));
const winners = bids
  .join(highest, "price")
  .filter((b, h) => b.date_time.ge(h.start).and(b.date_time.lt(h.end)))
  .select((b) => ({
    auction: b.auction,
    bidder: b.bidder,
    price: b.price,
    date_time: b.date_time,
    extra: b.extra,
  }));

rw.io.csv.write(winners, output);
await rw.run();
