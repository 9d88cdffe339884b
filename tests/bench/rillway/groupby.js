import * as rw from "rillway";
import { read } from "./input.js";

const { count, max, sum } = rw.reducers;
const [, output] = rw.args;

const sales = read("sales", { key: "int", category: "string", amount: "float", qty: "int" });
const totals = sales
  .filter((s) => s.qty.gt(0))
  .groupBy("key")
  .reduce((s) => ({ key: s.key, count: count(), total: sum(s.amount.mul(s.qty)), max_qty: max(s.qty) }));

rw.io.csv.write(totals, output);
await rw.run();
