// Joins, lookups, and the steps that combine tables by id.
import * as rw from "rillway";
import { groups, rowsAt } from "../streams.js";
import { anyHow, joinTwin, mod, pair, pairTwin, typed } from "./common.js";
import { CONDITIONS } from "./rows.js";

const KEYS = {
  k: ["k", (l, r) => l.k === r.k],
  nullable: ["v", (l, r) => l.v === r.v],
  two: [["k", "s"], (l, r) => l.k === r.k && l.s === r.s],
  computed: [(l, r) => l.t.mod(5).eq(r.k), (l, r) => mod(l.t, 5) === r.k],
  widened: [(l, r) => l.k.eq(r.x), (l, r) => l.k === r.x],
  id: [(l, r) => l.$id.eq(r.$id), (l, r) => l.id === r.id],
  none: [[], () => true],
};

const latestPerKey = (table) =>
  table.groupBy("k").reduce((r) => typed({ k: r.k, t: rw.reducers.max(r.t), v: null, x: 1, s: "m" }));
const latestPerKeyTwin = (rows) =>
  groups(rows, (r) => r.k).map((group) => ({ k: group[0].k, t: Math.max(...group.map((r) => r.t)), x: 1, s: "m" }));

export const join = {
  arity: 2,
  choose: (random) => ({ key: random.key(KEYS), how: anyHow(random), filtered: random.oneIn(4) }),
  build(a, b, { key, how, filtered }) {
    const joined = a.join(b, KEYS[key][0], { how });
    return (filtered ? joined.filter((l, r) => rw.coalesce(l.t, 0).le(rw.coalesce(r.t, 9))) : joined).select(pair);
  },
  rows: (a, b, { key, how, filtered }) =>
    joinTwin(a, b, how, KEYS[key][1])
      .filter(([l, r]) => !filtered || (l?.t ?? 0) <= (r?.t ?? 9))
      .map(([l, r]) => pairTwin(l, r)),
  size: (a, b, { key }) => a + b + (key === "id" ? 0 : key === "none" ? a * b : (a * b) / 4),
  keepsAppendOnly: ({ how }) => how === "inner",
};

export const joinKeepingIds = {
  arity: 2,
  choose: (random) => ({ side: random.pick("left", "right"), padded: random.oneIn(2) }),
  build(a, b, { side, padded }) {
    const options = { id: side, how: padded ? side : "inner" };
    if (side === "left") return a.join(latestPerKey(b), "k", options).select(pair);
    return latestPerKey(b)
      .join(a, "k", options)
      .select((l, r) => pair(r, l));
  },
  rows: (a, b, { padded }) =>
    joinTwin(a, latestPerKeyTwin(b), padded ? "left" : "inner", KEYS.k[1]).map(([l, r]) => pairTwin(l, r)),
};

export const lookUp = {
  arity: 2,
  build(a, b) {
    const latest = latestPerKey(b);
    return a.withColumns((r) => ({ v: latest.ixRef([r.k], { allowMisses: true }).t }));
  },
  rows: (a, b) => a.map((r) => ({ ...r, v: latestPerKeyTwin(b).find(({ k }) => k === r.k)?.t ?? null })),
};

export const lookUpTheTotal = {
  build(a) {
    const total = a.reduce((r) => ({ v: rw.reducers.sum(r.v) }));
    return a
      .withColumns(() => ({ v: total.ixRef([]).v.cast("int?") }))
      .withColumns((r) => ({ v: rw.require(r.v.mod(9), r.v) }));
  },
  rows(a) {
    const values = a.filter((r) => r.v !== null);
    return a.map((r) => ({
      ...r,
      v: values.length
        ? mod(
            values.reduce((sum, { v }) => sum + v, 0),
            9,
          )
        : null,
    }));
  },
};

export const concatReindex = {
  arity: 2,
  build: (a, b) => a.concatReindex(b),
  rows: (a, b) => [...a, ...b],
  size: (a, b) => a + b,
  keepsAppendOnly: () => true,
};

const twinOf = (rows, row) => rows.find(({ id }) => id === row.id);

export const updateRows = {
  arity: 2,
  build: (a, b) => a.updateRows(b),
  rows: (a, b) => [...a.filter((r) => !twinOf(b, r)), ...b],
  size: (a, b) => a + b,
};

export const updateCells = {
  arity: 2,
  build: (a, b) => a.updateCells(b.intersect(a).select("v", "s")),
  rows: (a, b) => a.map((r) => ({ ...r, v: (twinOf(b, r) ?? r).v, s: (twinOf(b, r) ?? r).s })),
};

export const difference = {
  arity: 2,
  choose: (random) => ({ condition: random.key(CONDITIONS) }),
  build: (a, b, { condition }) => a.difference(b.filter(CONDITIONS[condition][0])),
  rows: (a, b, { condition }) => a.filter((r) => !twinOf(b.filter(CONDITIONS[condition][1]), r)),
};

export const intersect = {
  arity: 2,
  build: (a, b) => a.intersect(b),
  rows: (a, b) => a.filter((r) => twinOf(b, r)),
  keepsAppendOnly: () => true,
};

export const restrictAndZip = {
  arity: 2,
  build: (a, b) =>
    a
      .intersect(b)
      .select("k", "t")
      .zip(b.restrict(a.intersect(b)).without("k", "t")),
  rows: (a, b) => a.filter((r) => twinOf(b, r)).map((r) => ({ ...twinOf(b, r), k: r.k, t: r.t })),
};

/** The new id depends on a value, so an update moves the row. */
export const withIdFrom = {
  build: (a) => a.withIdFrom((r) => r.$id, "k"),
  rows: (a) => a,
  keepsAppendOnly: () => true,
};

/** The plan can prove these ids distinct. */
export const withIdOfGroup = {
  choose: (random) => ({ names: random.pick(["k"], ["k", "t"]) }),
  build: (a, { names }) => latestPerKey(a).withIdFrom(...names),
  rows: (a) => latestPerKeyTwin(a),
};

export const asofNowJoin = {
  arity: 2,
  choose: (random) => ({ how: random.pick("inner", "left") }),
  build: (a, b, { how }) => a.asofNowJoin(b, "k", { how }).select(pair),
  stream: (a, b, { how }) =>
    a.flatMap(({ time, row }) =>
      joinTwin([row], rowsAt(b, time), how, KEYS.k[1]).map(([l, r]) => ({ time, diff: 1, row: pairTwin(l, r) })),
    ),
  size: (a, b) => a + (a * b) / 4,
  history: () => true,
  needsAppendOnly: () => true,
  keepsAppendOnly: () => true,
};
