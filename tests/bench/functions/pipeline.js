// Sums one function over a file, or over nothing but the column, which is what the others are compared with.
import * as rw from "rillway";

const [name, input, output, componentPath] = rw.args;
const probe = name.startsWith("component") ? await rw.component(componentPath) : undefined;
const pure = (returns, fn) => rw.udf(fn, { returns, deterministic: true });
const wait = (n) => new Promise((resolve) => setTimeout(resolve, 50, n + 1));

const FUNCTIONS = {
  "none int": (r) => r.n.add(1),
  "none string": (r) => r.word.str.len(),
  "component int": (r) => probe.increment(r.n),
  "component string": (r) => probe.shout(r.word).str.len(),
  "component heavy": (r) => probe.collatz(r.n),
  "inline int": (r) => pure("int", (n) => n + 1)(r.n),
  "inline string": (r) => pure("string", (word) => word.toUpperCase())(r.word).str.len(),
  "inline async": (r) => rw.udf(wait, { returns: "int", capacity: 1000 })(r.n),
};

const rows = rw.io.csv.read(input, { schema: { n: "int", word: "string" }, mode: "static" });
rw.io.csv.write(
  rows.select((r) => ({ y: FUNCTIONS[name](r) })).reduce((r) => ({ total: rw.reducers.sum(r.y) })),
  output,
);
await rw.run();
