// A small pipeline for each operator, reducer and family of expressions.
// `t` has the columns id, k (a tenth as many values as rows), t (distinct times), v (0 to 999), x and s.
import * as rw from "rillway";

const R = rw.reducers;

const column = (expression) => (t) => t.select((r) => ({ result: expression(r) }));
const perKey = (reducer) => (t) => t.groupBy("k").reduce((r) => ({ k: r.k, result: reducer(r) }));
const overall = (reducer) => (t) => t.reduce((r) => ({ result: reducer(r) }));
const datetime = (r) => r.t.dt.fromTimestamp("s");
const optional = (r) => rw.ifElse(r.v.lt(500), r.v, null);
const even = (t) => t.filter((r) => r.id.mod(2).eq(0));
const both = (l, r) => ({ left: l.v, right: r.v });
const counted = (_, w) => ({ start: w.start, n: R.count() });
const windowed = (options) => (t) => t.windowBy("t", options).reduce(counted);
const TIMES = { leftTime: "t", rightTime: "t" };

const adding = { fromRow: ([v]) => v, update: (a, b) => a + b, computeResult: (sum) => sum };
const retracting = R.udfReducer({ ...adding, retract: (a, b) => a - b }, { returns: "int" });
const recomputing = R.udfReducer(adding, { returns: "int" });
const single = R.statefulSingle((sum, v) => (sum ?? 0) + v, { returns: "int" });
const many = R.statefulMany((sum, rows) => rows.reduce((all, [[v], diff]) => all + v * diff, sum ?? 0), {
  returns: "int",
});

/** Chunks that begin at the rows for which `starts` holds. */
export function chunks(t, starts) {
  const linked = t.zip(t.sort("t")).select((r) => ({ t: r.t, prev: r.prev, head: rw.ifElse(starts(r), r.t, null) }));
  return rw
    .iterate(
      (s) => s.withColumns((r) => ({ head: rw.coalesce(r.head, s.ix(r.prev, { optional: true }).head) })),
      linked,
    )
    .groupBy("head")
    .reduce((r) => ({ chunk: R.sortedTuple(r.t) }));
}

/** Each of their small epochs gives one row new values. */
export const UPDATED = {
  read: (t) => t,

  "expr/int": column((r) => r.v.mul(3).add(r.k).mod(7)),
  "expr/float": column((r) => r.x.mul(1.5).add(r.v).div(3).num.round(2)),
  "expr/logic": column((r) =>
    r.v
      .gt(100)
      .and(r.x.lt(50))
      .or(r.k.isIn([1, 5, 9])),
  ),
  "expr/nulls": column((r) => rw.coalesce(optional(r), r.k)),
  "expr/errors": column((r) => rw.fillError(r.k.floorDiv(r.v.mod(4)), -1)),
  "expr/cast": column((r) => r.v.cast("string").cast("float")),
  "expr/string": column((r) => r.s.str.upper().add("!").str.slice(1, 5)),
  "expr/search": column((r) => r.s.str.replace("1", "one").str.find("ne")),
  "expr/pattern": column((r) => r.s.str.matches("^w[0-4]+9$")),
  "expr/datetime": column((r) => datetime(r).add("5m").dt.floor("1h").dt.day()),
  "expr/zone": column((r) => datetime(r).dt.toUtc("Europe/Berlin")),
  "expr/format": column((r) => datetime(r).dt.strftime("%F %T").dt.strptime("%F %T")),
  "expr/json": column((r) => rw.makeObject({ v: r.v, s: r.s }).at("v").asInt()),
  "expr/tuple": column((r) => rw.makeTuple(r.v, r.k).at(1)),
  "expr/matmul": column((r) =>
    rw
      .makeTuple(r.x, 1)
      .declareType("array<float>")
      .matmul([
        [1, 2],
        [3, 4],
      ]),
  ),
  "expr/pointer": (t) => t.select((r) => ({ result: t.pointerFrom(r.k, r.s) })),
  "expr/function": column((r) => rw.udf((v) => v + 1, { returns: "int", deterministic: true })(r.v)),

  filter: (t) => t.filter((r) => r.v.lt(500)),
  flatten: (t) => t.select((r) => ({ item: rw.makeTuple(r.v, r.k) })).flatten("item"),
  withIdFrom: (t) => t.withIdFrom("t"),
  zip: (t) => t.select("v").zip(t.withIdFrom("id").select("x")),
  concat: (t) => even(t).concat(t.filter((r) => r.id.mod(2).eq(1))),
  concatReindex: (t) => t.concatReindex(even(t)),
  updateRows: (t) => t.updateRows(even(t)),
  updateCells: (t) => t.updateCells(even(t).select((r) => ({ v: r.k }))),
  difference: (t) => t.difference(even(t)),
  intersect: (t) => t.intersect(even(t)),
  restrict: (t) => t.restrict(even(t)),
  ix: (t) => t.select((r) => ({ result: t.ixRef([r.k]).v })),
  join: (t) => t.join(t, (l, r) => l.k.eq(r.id)).select(both),
  "join/outer": (t) => t.join(even(t), (l, r) => l.k.eq(r.id), { how: "outer" }).select(both),
  toStream: (t) => t.toStream(),
  streamToTable: (t) => t.toStream().streamToTable("isUpsert"),
  removeRetractions: (t) => t.removeRetractions(),
  removeErrors: (t) => t.removeErrors(),

  "reduce/count": perKey(() => R.count()),
  "reduce/sum": perKey((r) => R.sum(r.v)),
  "reduce/floatSum": perKey((r) => R.sum(r.x)),
  "reduce/arraySum": perKey((r) => R.sum(rw.makeTuple(r.v, 1).declareType("array<int>"))),
  "reduce/avg": perKey((r) => R.avg(r.x)),
  "reduce/min": perKey((r) => R.min(r.v)),
  "reduce/max": perKey((r) => R.max(r.s)),
  "reduce/argmin": perKey((r) => R.argmin(r.v)),
  "reduce/argmax": perKey((r) => R.argmax(r.v, r.s)),
  "reduce/any": perKey((r) => R.any(r.v)),
  "reduce/unique": perKey((r) => R.unique(r.k.add(1))),
  "reduce/countDistinct": perKey((r) => R.countDistinct(r.v)),
  "reduce/tuple": perKey((r) => R.tuple(r.v)),
  "reduce/sortedTuple": perKey((r) => R.sortedTuple(r.v)),
  "reduce/ndarray": perKey((r) => R.ndarray(r.v)),
  "reduce/statefulMany": perKey((r) => many(r.v)),
  "reduce/udfRetracting": perKey((r) => retracting(r.v)),
  "reduce/udfRecomputing": perKey((r) => recomputing(r.v)),
  "oneGroup/min": overall((r) => R.min(r.t)),
  "oneGroup/argmax": overall((r) => R.argmax(r.x)),
  "oneGroup/any": overall((r) => R.any(r.v)),
  "oneGroup/countDistinct": overall((r) => R.countDistinct(r.t)),

  sort: (t) => t.sort("t"),
  "sort/instance": (t) => t.sort("t", { instance: "k" }),
  topK: (t) => t.topK(10, { by: "t" }),
  "topK/many": (t) => t.topK(100000, { by: "t" }).without("rank"),
  "topK/instance": (t) => t.topK(3, { by: "t", instance: "k" }),
  diff: (t) => t.diff("t", "v"),
  interpolate: (t) => t.select((r) => ({ t: r.t, v: optional(r) })).interpolate("t", "v"),
  iterate: (t) => rw.iterate((s) => s.select((r) => ({ v: r.v.floorDiv(4) })), t.select("v")),

  "window/tumbling": windowed({ window: rw.tumbling({ duration: 1000 }) }),
  "window/sliding": windowed({ window: rw.sliding({ hop: 1000, duration: 3000 }) }),
  "window/session": windowed({ window: rw.session({ maxGap: 150 }) }),
  "window/intervalsOver": (t) =>
    windowed({ window: rw.intervalsOver({ at: [even(t), "t"], lowerBound: -200, upperBound: 0 }) })(t),
  intervalJoin: (t) => t.intervalJoin(even(t), { ...TIMES, lowerBound: -100, upperBound: 100 }).select(both),
  windowJoin: (t) => t.windowJoin(even(t), { ...TIMES, window: rw.tumbling({ duration: 200 }) }).select(both),
  asofJoin: (t) => t.asofJoin(even(t), TIMES).select(both),
  // The thresholds are so far off that every row stays.
  buffer: (t) => t.buffer("t", 1e12),
  forget: (t) => t.forget("t", 1e12),
  ignoreLate: (t) => t.ignoreLate("t", 1e12),
};

/** Each of their small epochs adds one row, at a time anywhere in the past. */
export const APPENDED = {
  "reduce/earliest": perKey((r) => R.earliest(r.v)),
  "reduce/latest": perKey((r) => R.latest(r.v)),
  "reduce/statefulSingle": perKey((r) => single(r.v)),
  deduplicate: (t) => t.deduplicate({ value: "v", instance: "k", acceptor: (now, before) => now > before }),
  asofNowJoin: (t) => t.asofNowJoin(t, (l, r) => l.k.eq(r.id)).select(both),
  chunks: (t) => chunks(t, (r) => r.id.mod(20).eq(0)),
};
