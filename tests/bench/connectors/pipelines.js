// The connector workloads in Rillway. Arguments: `kafka BROKERS`, or `postgres URL FILE`.
import * as rw from "rillway";

const { count, sum } = rw.reducers;
const [workload, server = "", file = ""] = rw.args;

if (workload === "kafka") {
  // The mock broker answers an empty fetch only when this time is up.
  const settings = { "bootstrap.servers": server, "fetch.wait.max.ms": 1 };
  const words = rw.io.kafka.read(settings, {
    topic: "words",
    schema: { word: "string" },
  });
  const counts = words
    .groupBy("word")
    .reduce((w) => ({ word: w.word, count: count() }));
  rw.io.kafka.write(counts, settings, { topic: "counts" });
} else {
  const sales = rw.io.csv.read(file, {
    schema: { key: "int", amount: "int" },
    mode: "static",
    timeColumn: "epoch",
  });
  const totals = sales
    .groupBy("key")
    .reduce((s) => ({ key: s.key, total: sum(s.amount) }));
  rw.io.postgres.write(totals, server, "totals", { primaryKey: ["key"] });
}
await rw.run();
