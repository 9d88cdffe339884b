import * as rw from "rillway";

const { count, min, sum } = rw.reducers;
const [input, output] = rw.args;

const items = rw.io.csv.read(`${input}/items.csv`, {
  schema: { item_id: "int", product_id: "int", amount: "int" },
  mode: "static",
  timeColumn: "epoch",
  diffColumn: "diff",
});
const products = rw.io.csv.read(`${input}/products.csv`, {
  schema: { product_id: "int", category: "int" },
  mode: "static",
});
const categories = items
  .join(products, "product_id")
  .select((i, p) => ({ category: p.category, amount: i.amount }))
  .groupBy("category")
  .reduce((i) => ({ category: i.category, total: sum(i.amount), count: count(), min_amount: min(i.amount) }));

rw.io.csv.write(categories, output);
await rw.run();
