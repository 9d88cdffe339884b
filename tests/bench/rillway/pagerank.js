import * as rw from "rillway";
import { read } from "./input.js";

const { count, sum } = rw.reducers;
const [, output] = rw.args;

const edges = read("edges", { src: "int", dst: "int" });
const degrees = edges.groupBy("src").reduce((e) => ({ vertex: e.src, degree: count() }));
const vertices = degrees
  .select("vertex")
  .concatReindex(edges.select((e) => ({ vertex: e.dst })))
  .groupBy("vertex")
  .reduce((v) => ({ vertex: v.vertex }));
const base = vertices.withColumns(() => ({ rank: 150_000 }));

let ranks = vertices.withColumns(() => ({ rank: 1_000_000 }));
for (let round = 0; round < 5; round++) {
  const shares = ranks
    .join(degrees, "vertex")
    .select((r, d) => ({ src: r.vertex, share: r.rank.mul(85).floorDiv(d.degree.mul(100)) }));
  ranks = edges
    .join(shares, "src")
    .select((e, s) => ({ vertex: e.dst, rank: s.share }))
    .concatReindex(base)
    .groupBy("vertex")
    .reduce((r) => ({ vertex: r.vertex, rank: sum(r.rank) }));
}

rw.io.csv.write(ranks, output);
await rw.run();
