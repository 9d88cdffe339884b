import * as rw from "rillway";

const { count, max, sum } = rw.reducers;
const [input, output] = rw.args;

const sales = rw.io.csv.read(`${input}/sales.csv`, {
  schema: { key: "int", category: "string", amount: "float", qty: "int" },
  mode: "static",
});
const totals = sales
  .filter((s) => s.qty.gt(0))
  .groupBy("key")
  .reduce((s) => ({ key: s.key, count: count(), total: sum(s.amount.mul(s.qty)), max_qty: max(s.qty) }));

rw.io.csv.write(totals, output);
await rw.run();
