import * as rw from "rillway";

const { min } = rw.reducers;
const [input, output] = rw.args;

const edges = rw.io.csv.read(`${input}/edges.csv`, {
  schema: { u: "int", v: "int" },
  mode: "static",
  timeColumn: "epoch",
  diffColumn: "diff",
});
const arcs = edges.concatReindex(edges.select((e) => ({ u: e.v, v: e.u })));
const seeds = arcs.groupBy("u").reduce((a) => ({ vertex: a.u, label: a.u }));
const labels = rw.iterate(
  (known) =>
    arcs
      .join(known, (a, k) => a.u.eq(k.vertex))
      .select((a, k) => ({ vertex: a.v, label: k.label }))
      .concatReindex(seeds)
      .groupBy("vertex")
      .reduce((offer) => ({ vertex: offer.vertex, label: min(offer.label) })),
  seeds,
);

rw.io.csv.write(labels, output);
await rw.run();
