// New users: who opened an auction in the ten seconds in which they joined.
import * as rw from "rillway";
import { readAuctions, readPeople } from "./auctions.js";

const [, output] = rw.args;

const sellers = readAuctions()
  .windowBy("date_time", { window: rw.tumbling({ duration: 10_000 }), instance: "seller" })
  .reduce((_, w) => ({ person: w.instance, start: w.start }));
const eager = readPeople()
  .select((p) => ({ person: p.person_id, name: p.name, start: p.date_time.sub(p.date_time.mod(10_000)) }))
  .join(sellers, ["person", "start"])
  .select((p) => ({ ...p }));

rw.io.csv.write(eager, output);
await rw.run();
