import * as rw from "rillway";
import { read } from "./input.js";

const { min } = rw.reducers;
const [, output] = rw.args;

const edges = read("edges", { u: "int", v: "int" });
const arcs = edges.select("u", "v").concatReindex(edges.select((e) => ({ u: e.v, v: e.u })));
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
