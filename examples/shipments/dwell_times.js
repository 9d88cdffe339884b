// How long each shipment stays at each hub, kept current in PostgreSQL. Scans come from Kafka, and routes from
// a database through Debezium, so a change to a route's limit marks the stays that have already happened.
//
//   PGPASSWORD=… rillway run examples/shipments/dwell_times.js -- localhost:9092 postgres://user@localhost/depot
import * as rw from "rillway";

const { min, max } = rw.reducers;
const [brokers = "", database = ""] = rw.args;
const kafka = { "bootstrap.servers": brokers };

const scans = rw.io.kafka.read(kafka, {
  topic: "scans",
  schema: {
    shipment: "string",
    route: "int",
    hub: "string",
    at: "datetimeUtc",
  },
});

const routes = rw.io.debezium.read(kafka, {
  topic: "depot.public.routes",
  schema: { id: "int", carrier: "string", max_dwell_minutes: "int" },
  primaryKey: ["id"],
});

const stays = scans.groupBy("shipment", "route", "hub").reduce((s) => ({
  shipment: s.shipment,
  route: s.route,
  hub: s.hub,
  arrived: min(s.at),
  dwell: max(s.at).sub(min(s.at)),
}));

const dwellTimes = stays
  .join(routes, (stay, route) => stay.route.eq(route.id))
  .select((stay, route) => ({
    ...stay,
    carrier: route.carrier,
    overdue: stay.dwell.dt.minutes().gt(route.max_dwell_minutes),
  }));

rw.io.postgres.write(dwellTimes, database, "dwell_times", {
  primaryKey: ["shipment", "route", "hub"],
});
await rw.run();
