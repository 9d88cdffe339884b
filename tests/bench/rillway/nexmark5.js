// Hot items: the auctions with the most bids in ten seconds, every two seconds.
import * as rw from "rillway";
import { readBids } from "./auctions.js";

const { count, max } = rw.reducers;
const [, output] = rw.args;

const counts = readBids()
  .windowBy("date_time", { window: rw.sliding({ hop: 2000, duration: 10_000 }), instance: "auction" })
  .reduce((_, w) => ({ start: w.start, auction: w.instance, bids: count() }));
const most = counts.groupBy("start").reduce((c) => ({ start: c.start, bids: max(c.bids) }));
const hottest = counts.join(most, ["start", "bids"]).select((c) => ({ ...c }));

rw.io.csv.write(hottest, output);
await rw.run();
