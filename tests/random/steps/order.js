// Steps that put rows in order. Ids break ties.
import * as rw from "rillway";
import { compare, groups, ordered } from "../streams.js";
import { coarse, coarseTwin } from "./common.js";

const anyOrder = (random) => ({
  key: random.pick("t", "t", "v", "x", "s"),
  instance: random.pick("k", "s", "v", undefined),
});

/** Maps each row, given the ordered rows of its instance and its place among them. */
const inOrder = (rows, { key, instance }, map) =>
  groups(
    ordered(rows, (r) => r[key]),
    (r) => r[instance],
  ).flatMap((group) => group.flatMap((r, at) => map(r, at, group)));

export const sort = {
  weight: 2,
  choose: anyOrder,
  build: (a, { key, instance }) =>
    a.zip(a.sort(key, { instance })).select(({ prev, next, ...r }) => ({
      ...r,
      v: a.ix(prev, { optional: true }).t,
      s: rw.coalesce(a.ix(next, { optional: true }).s, "z"),
    })),
  rows: (a, p) => inOrder(a, p, (r, at, group) => ({ ...r, v: group[at - 1]?.t ?? null, s: group[at + 1]?.s ?? "z" })),
};

export const topK = {
  weight: 2,
  choose: (random) => ({
    ...anyOrder(random),
    k: random.pick(1, 2, 3, 9, 10),
    descending: random.oneIn(2),
    ranked: random.oneIn(2),
  }),
  build(a, { key, instance, k, descending, ranked }) {
    const top = a.topK(k, { by: key, instance, descending });
    return (ranked ? top.withColumns((r) => ({ k: r.rank })) : top).without("rank");
  },
  rows(a, { key, instance, k, descending, ranked }) {
    const before = (p, q) => (descending ? -1 : 1) * (compare(p[key], q[key]) || compare(p.id, q.id));
    const first = (group) =>
      group
        .sort(before)
        .slice(0, k)
        .map((r, at) => (ranked ? { ...r, k: at + 1 } : r));
    return groups(a, (r) => r[instance]).flatMap(first);
  },
};

export const diff = {
  choose: (random) => ({ key: random.pick("t", "x"), instance: random.pick("k", undefined) }),
  build: (a, { key, instance }) =>
    a
      .without("v")
      .zip(a.diff(key, "t", { instance }))
      .select(({ diff_t: v, k, t, x, s }) => ({ k, t, v, x, s })),
  rows: (a, p) => inOrder(a, p, (r, at, group) => ({ ...r, v: at === 0 ? null : r.t - group[at - 1].t })),
};

/** One row for each time, since a line through two rows of one time has no slope. */
export const interpolate = {
  build: (a) =>
    a
      .groupBy("t")
      .reduce((r) => ({ t: r.t, v: rw.reducers.max(r.v) }))
      .withColumns((r) => ({ x: r.v }))
      .interpolate("t", "x")
      .select((r) => ({ k: 0, t: r.t, v: rw.require(1, r.x), x: coarse(rw.coalesce(r.x, 0)), s: "i" })),
  rows(a) {
    const points = groups(
      ordered(a, (r) => r.v),
      (r) => r.t,
    ).map((group) => group.at(-1));
    const known = ordered(
      points.filter((r) => r.v !== null),
      (r) => r.t,
    );
    return points.map(({ t }) => {
      const [low, high] = [known.filter((r) => r.t <= t).at(-1), known.find((r) => r.t > t)];
      const x = low && high ? low.v + ((high.v - low.v) * (t - low.t)) / (high.t - low.t) : (low ?? high)?.v;
      return { k: 0, t, v: known.length ? 1 : null, x: coarseTwin(x ?? 0), s: "i" };
    });
  },
};
