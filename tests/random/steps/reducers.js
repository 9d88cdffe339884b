// Groups, with every reducer.
import * as rw from "rillway";
import { compare, groups, ordered, recompute } from "../streams.js";
import { coarse, coarseTwin, mod, typed } from "./common.js";

const R = rw.reducers;

const present = (rows) => rows.map((r) => r.v).filter((v) => v !== null);
const total = (values) => values.reduce((sum, value) => sum + value, 0);
const orNull = (values, reduce) => (values.length ? reduce(values) : null);
const sorted = (values) => [...values].sort(compare);

/** A number that depends on the values and their order. */
const fingerprint = (values) => values.reduce((sum, value) => mod(sum * 31 + (value ?? 17), 1009), 1);
const fingerprinted = rw.udf(fingerprint, { returns: "int", deterministic: true });

const adding = { fromRow: ([t]) => t, update: (a, b) => a + b, computeResult: (sum) => sum };
const retracting = R.udfReducer({ ...adding, neutral: () => 0, retract: (a, b) => a - b }, { returns: "int" });
const recomputing = R.udfReducer(adding, { returns: "int" });
const many = R.statefulMany(
  (state, rows) => {
    const [count, sum] = rows.reduce(([n, sum], [[t], diff]) => [n + diff, sum + t * diff], state ?? [0, 0]);
    return count === 0 ? null : [count, sum];
  },
  { returns: ["int", "int"] },
);
const single = R.statefulSingle((state, t) => (state ?? 0) + t, { returns: "int" });
const sumOfTimes = (rows) => total(rows.map((r) => r.t));

// Each gives an int or null, and has a twin. Where ids choose among rows, the result is the same for all of them.
const INTS = {
  count: [() => R.count(), (rows) => rows.length],
  countValues: [(r) => R.count(r.v), (rows) => present(rows).length],
  countDistinct: [(r) => R.countDistinct(r.v), (rows) => new Set(rows.map((r) => r.v)).size],
  sum: [(r) => R.sum(r.v), (rows) => orNull(present(rows), total)],
  min: [(r) => R.min(r.v), (rows) => orNull(present(rows), (values) => Math.min(...values))],
  max: [(r) => R.max(r.t), (rows) => Math.max(...rows.map((r) => r.t))],
  spread: [
    (r) => R.max(r.t).sub(R.min(r.t)),
    (rows) => Math.max(...rows.map((r) => r.t)) - Math.min(...rows.map((r) => r.t)),
  ],
  argmin: [(r) => R.argmin(r.t, r.t.mul(2)), (rows) => 2 * Math.min(...rows.map((r) => r.t))],
  argmax: [(r) => R.argmax(r.x, r.x.mul(16).cast("int")), (rows) => 16 * Math.max(...rows.map((r) => r.x))],
  sortedTuple: [(r) => fingerprinted(R.sortedTuple(r.v)), (rows) => fingerprint(sorted(rows.map((r) => r.v)))],
  sumOfArrays: [(r) => R.sum(rw.makeTuple(r.k, r.t).declareType("array<int>")).at(1).cast("int"), sumOfTimes],
  retracting: [(r) => retracting(r.t), sumOfTimes],
  recomputing: [(r) => recomputing(r.t), sumOfTimes],
  many: [(r) => many(r.t).at(1), sumOfTimes],
};

// These depend on the ids of a group's rows.
const BY_ID = {
  tuple: [(r) => fingerprinted(R.tuple(r.v)), (rows) => fingerprint(rows.map((r) => r.v))],
  ndarray: [(r) => fingerprinted(R.ndarray(r.v, { skipNulls: true })), (rows) => fingerprint(present(rows))],
  any: [(r) => R.any(r.v)],
  tiedArgmax: [(r) => R.argmax(r.k, r.t)],
};

const FLOATS = {
  sum: [(r) => R.sum(r.x), (rows) => total(rows.map((r) => r.x))],
  avg: [(r) => coarse(R.avg(r.x)), (rows) => coarseTwin(total(rows.map((r) => r.x)) / rows.length)],
  avgOfInts: [
    (r) => coarse(rw.coalesce(R.avg(r.v), 0)),
    (rows) => coarseTwin(total(present(rows)) / present(rows).length || 0),
  ],
  min: [(r) => R.min(r.x), (rows) => Math.min(...rows.map((r) => r.x))],
  none: [() => 0.5, () => 0.5],
};

const STRINGS = {
  min: [(r) => R.min(r.s), (rows) => sorted(rows.map((r) => r.s))[0]],
  max: [(r) => R.max(r.s), (rows) => sorted(rows.map((r) => r.s)).at(-1)],
  none: [() => "g", () => "g"],
};

const ALL_INTS = { ...INTS, ...BY_ID };

export const anyAggregates = (random) => ({
  int: random.key(random.oneIn(5) ? BY_ID : INTS),
  float: random.pick("none", random.key(FLOATS)),
  string: random.pick("none", random.key(STRINGS)),
});

export const haveTwins = ({ int }) => ALL_INTS[int].length > 1;

export const aggregates = (r, p) => ({
  v: ALL_INTS[p.int][0](r),
  x: FLOATS[p.float][0](r),
  s: STRINGS[p.string][0](r),
});

export const aggregatesTwin = (rows, p) => ({
  v: ALL_INTS[p.int][1](rows),
  x: FLOATS[p.float][1](rows),
  s: STRINGS[p.string][1](rows),
});

// The selectors, the column k made of them, and the twins of both.
const GROUPINGS = {
  all: [[], () => 0, () => 0, () => 0],
  k: [["k"], (r) => r.k, (r) => r.k, (r) => r.k],
  nullable: [["v"], (r) => rw.coalesce(r.v, 3).mod(4), (r) => r.v, (r) => mod(r.v ?? 3, 4)],
  two: [["s", "k"], (r) => r.k.add(r.s.str.len()), (r) => [r.s, r.k], (r) => r.k + r.s.length],
  computed: [[(r) => r.t.mod(3)], () => 2, (r) => mod(r.t, 3), () => 2],
  time: [["t"], (r) => r.t.mod(4), (r) => r.t, (r) => mod(r.t, 4)],
};

export const reduce = {
  weight: 4,
  choose: (random) => ({
    grouping: random.key(GROUPINGS),
    sortBy: random.pick("x", undefined),
    time: random.key(INTS),
    ...anyAggregates(random),
  }),
  build: (a, p) =>
    a
      .groupBy(...GROUPINGS[p.grouping][0], { sortBy: p.sortBy })
      .reduce((r) =>
        typed({ k: GROUPINGS[p.grouping][1](r), t: rw.coalesce(INTS[p.time][0](r), 0).mod(40), ...aggregates(r, p) }),
      ),
  history: (p) => [p.int, p.time].includes("many"),
  hasTwin: haveTwins,
  rows: (a, p) =>
    groups(
      ordered(a, (r) => r[p.sortBy]),
      GROUPINGS[p.grouping][2],
    ).map((rows) => ({
      k: GROUPINGS[p.grouping][3](rows[0]),
      t: mod(INTS[p.time][1](rows) ?? 0, 40),
      ...aggregatesTwin(rows, p),
    })),
};

export const reduceInArrivalOrder = {
  build: (a) =>
    a
      .groupBy("k")
      .reduce((r) => typed({ k: r.k, t: single(r.t).mod(40), v: R.earliest(r.v), x: R.latest(r.x), s: R.latest(r.s) })),
  stream: (a) =>
    recompute([a.map((update) => ({ ...update, row: { ...update.row, arrived: update.time } }))], (all) =>
      groups(
        ordered(all, (r) => r.arrived),
        (r) => r.k,
      ).map((rows) => ({ ...rows.at(-1), t: mod(sumOfTimes(rows), 40), v: rows[0].v })),
    ),
  history: () => true,
  needsAppendOnly: () => true,
};

export const rowOfTheMaximum = {
  build: (a) =>
    a
      .groupBy("k")
      .reduce((r) => ({ top: R.argmax(r.t) }))
      .select((r) => typed({ k: a.ix(r.top).k, t: a.ix(r.top).t, v: null, x: 0, s: "" })),
  rows: (a) => groups(a, (r) => r.k).map((rows) => ({ k: rows[0].k, t: INTS.max[1](rows), v: null, x: 0, s: "" })),
};
