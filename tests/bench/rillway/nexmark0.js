// Pass through: every bid.
import * as rw from "rillway";
import { readBids } from "./auctions.js";

const [, output] = rw.args;

const bids = readBids();

rw.io.csv.write(bids, output);
await rw.run();
