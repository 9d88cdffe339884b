/** The milliseconds from importing the package to the rows of a first view. */
export async function firstResult(specifier) {
  const start = performance.now();
  const rw = await import(specifier);
  const live = rw.live();
  const orders = live.input({ schema: { id: "int", amount: "float" }, primaryKey: ["id"] });
  const view = live.view(orders.reduce((o) => ({ spent: rw.reducers.sum(o.amount) })));
  orders.upsert([{ id: 1, amount: 9.5 }]);
  if (view.rows()[0].spent !== 9.5) throw new Error("a wrong result");
  return (performance.now() - start).toFixed(1);
}
