// Local item suggestion: who sells in one category in three states.
import * as rw from "rillway";
import { readAuctions, readPeople } from "./auctions.js";

const [, output] = rw.args;

const locals = readPeople().filter((p) => p.state.isIn(["OR", "ID", "CA"]));
const offers = readAuctions()
  .filter((a) => a.category.eq(10))
  .join(locals, (a, p) => a.seller.eq(p.person_id))
  .select((a, p) => ({ name: p.name, city: p.city, state: p.state, auction: a.auction_id }));

rw.io.csv.write(offers, output);
await rw.run();
