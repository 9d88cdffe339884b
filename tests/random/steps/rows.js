// Steps that work on one row at a time.
import * as rw from "rillway";
import { consolidate, groups, ordered, rowsAt, timesOf } from "../streams.js";
import { mod, typed } from "./common.js";

// Each of these is an expression and its twin.
const CHANGES = {
  regroup: [(r) => ({ k: r.k.add(r.t).mod(4) }), (r) => ({ k: mod(r.k + r.t, 4) })],
  blur: [(r) => ({ t: r.t.floorDiv(3).mul(3), s: "b" }), (r) => ({ t: Math.floor(r.t / 3) * 3, s: "b" })],
  swap: [(r) => ({ t: rw.coalesce(r.v, r.t), v: r.t.cast("int?") }), (r) => ({ t: r.v ?? r.t, v: r.t })],
  hide: [(r) => ({ v: rw.ifElse(r.x.gt(0), r.v, null) }), (r) => ({ v: r.x > 0 ? r.v : null })],
  guarded: [
    (r) => ({ v: rw.ifElse(r.k.eq(0), null, r.t.floorDiv(r.k)) }),
    (r) => ({ v: r.k === 0 ? null : Math.floor(r.t / r.k) }),
  ],
  text: [
    (r) => ({ s: r.s.str.upper(), x: r.x.add(r.s.str.len()) }),
    (r) => ({ s: r.s.toUpperCase(), x: r.x + r.s.length }),
  ],
  constant: [() => ({ k: 1 }), () => ({ k: 1 })],
};

export const CONDITIONS = {
  even: [(r) => r.t.mod(2).eq(0), (r) => r.t % 2 === 0],
  low: [(r) => r.k.lt(2).or(r.x.gt(1)), (r) => r.k < 2 || r.x > 1],
  present: [(r) => r.v.isNotNull().or(r.k.eq(0)), (r) => r.v !== null || r.k === 0],
  listed: [(r) => r.s.isIn(["a", "é"]).not(), (r) => !["a", "é"].includes(r.s)],
};

const scramble = (t, k) => mod(t * 7 + k, 11);
const FUNCTIONS = {
  deterministic: rw.udf(scramble, { returns: "int?", deterministic: true }),
  remembered: rw.udf(scramble, { returns: "int?" }),
  async: rw.udf(async (t, k) => scramble(t, k), { returns: "int?" }),
  batched: rw.udf((ts, ks) => ts.map((t, at) => scramble(t, ks[at])), { returns: "int?", maxBatchSize: 3 }),
};

export const map = {
  choose: (random) => ({ change: random.key(CHANGES) }),
  build: (a, { change }) => a.withColumns(CHANGES[change][0]),
  rows: (a, { change }) => a.map((r) => ({ ...r, ...CHANGES[change][1](r) })),
  keepsAppendOnly: () => true,
};

export const filter = {
  choose: (random) => ({ condition: random.key(CONDITIONS) }),
  build: (a, { condition }) => a.filter(CONDITIONS[condition][0]),
  rows: (a, { condition }) => a.filter(CONDITIONS[condition][1]),
  keepsAppendOnly: () => true,
};

/** The division must stay behind the filter. */
export const filterThenDivide = {
  build: (a) =>
    a
      .filter((r) => r.v.isNotNull())
      .filter((r) => r.v.ne(0))
      .withColumns((r) => ({ v: r.t.mod(r.v).cast("int?") })),
  rows: (a) => a.filter((r) => r.v).map((r) => ({ ...r, v: mod(r.t, r.v) })),
  keepsAppendOnly: () => true,
};

export const splitAndConcat = {
  choose: (random) => ({ condition: random.key(CONDITIONS), change: random.key(CHANGES) }),
  build(a, { condition, change }) {
    const [yes, no] = a.split(CONDITIONS[condition][0]);
    return yes.withColumns(CHANGES[change][0]).concat(no);
  },
  rows: (a, p) => a.map((r) => (CONDITIONS[p.condition][1](r) ? { ...r, ...CHANGES[p.change][1](r) } : r)),
  keepsAppendOnly: () => true,
};

export const flatten = {
  build: (a) =>
    a
      .withColumns((r) => ({ t: rw.ifElse(r.k.eq(0), rw.lit([], "int[]"), rw.makeTuple(r.t, r.k)) }))
      .flatten("t", { originId: "origin" })
      .select((r) => typed({ ...r, v: a.ix(r.origin).t })),
  rows: (a) => a.flatMap((r) => (r.k === 0 ? [] : [r.t, r.k]).map((t) => ({ ...r, t, v: r.t }))),
  size: (a) => 2 * a,
};

export const flattenText = {
  build: (a) => a.withColumns((r) => ({ s: r.s.add(",a").str.split(",") })).flatten("s"),
  rows: (a) => a.flatMap((r) => [r, { ...r, s: "a" }]),
  size: (a) => 2 * a,
  keepsAppendOnly: () => true,
};

export const call = {
  choose: (random) => ({ kind: random.key(FUNCTIONS) }),
  build: (a, { kind }) => a.withColumns((r) => ({ v: FUNCTIONS[kind](r.t, r.k) })),
  rows: (a) => a.map((r) => ({ ...r, v: scramble(r.t, r.k) })),
  keepsAppendOnly: () => true,
};

export const removeRetractions = {
  build: (a) => a.removeRetractions(),
  stream: (a) => a.filter(({ diff }) => diff > 0),
  history: () => true,
  repeatsIds: (_, input) => !input.appendOnly,
  keepsAppendOnly: () => true,
};

export const toStream = {
  build: (a) => a.toStream().select(({ isUpsert, ...r }) => ({ ...r, k: r.k.add(isUpsert.cast("int")) })),
  stream: (a) =>
    groups(a, ({ time, row }) => [time, row.id]).map((changes) => {
      const { time, diff, row } = changes.find((change) => change.diff > 0) ?? changes[0];
      return { time, diff: 1, row: { ...row, k: row.k + Number(diff > 0) } };
    }),
  history: () => true,
  repeatsIds: () => true,
};

export const toStreamAndBack = {
  build: (a) => a.toStream().streamToTable("isUpsert").without("isUpsert"),
  stream: (a) => a,
  history: () => true,
};

/** The acceptor sees an epoch's rows in order, and an instance's first row is always taken. */
export const deduplicate = {
  choose: (random) => ({ instance: random.pick("k", undefined), keep: random.pick("all", undefined) }),
  build: (a, p) => a.deduplicate({ ...p, value: "t", orderBy: "x", acceptor: (now, before) => now > before + 1 }),
  stream(a, { instance, keep }) {
    const last = new Map();
    const accepted = (time) => {
      const arrived = rowsAt(
        a.filter((update) => update.time === time),
        time,
      );
      return ordered(arrived, (r) => r.x).flatMap((row) => {
        const before = last.get(row[instance]);
        if (before && row.t <= before.t + 1) return [];
        last.set(row[instance], row);
        return [{ time, diff: 1, row }, ...(before && !keep ? [{ time, diff: -1, row: before }] : [])];
      });
    };
    return consolidate(timesOf(a).flatMap(accepted));
  },
  history: () => true,
  needsAppendOnly: () => true,
};
