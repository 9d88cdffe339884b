import * as rw from "rillway";
import { read } from "./input.js";

const { count, min, sum } = rw.reducers;
const [, output] = rw.args;

const items = read("items", { item_id: "int", product_id: "int", amount: "int" });
const products = read("products", { product_id: "int", category: "int" });
const categories = items
  .join(products, "product_id")
  .select((i, p) => ({ category: p.category, amount: i.amount }))
  .groupBy("category")
  .reduce((i) => ({ category: i.category, total: sum(i.amount), count: count(), min_amount: min(i.amount) }));

rw.io.csv.write(categories, output);
await rw.run();
