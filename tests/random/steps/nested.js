// Steps that hold other steps: loops, and marked forgetting.
import * as rw from "rillway";
import * as gates from "../gates.js";
import { groups, ordered } from "../streams.js";
import { STEPS, anyStep, sizeAfter, twinOf } from "./catalog.js";
import { typed } from "./common.js";

const isPlain = (step, options) => !step.history?.(options) && !step.fails;

/** A chain of steps. The second input of each is the outer table, or else the table that the chain began with. */
const anyBody = (random, fits) =>
  Array.from({ length: random.int(1, 3) }, () => ({ ...anyStep(random, fits), outer: random.oneIn(2) }));

const through = (body, start, outer, apply) =>
  body.reduce(
    (table, step) => apply(step, [table, step.outer ? outer : start].slice(0, STEPS[step.name].arity ?? 1)),
    start,
  );

const built = (body, start, outer) =>
  through(body, start, outer, ({ name, options }, inputs) => STEPS[name].build(...inputs, options));
const repeated = (times, start, step) => Array.from({ length: times }).reduce(step, start);

/** Any steps at all, which need not settle. Its twin is the same steps written out. */
export const loop = {
  arity: 2,
  weight: 5,
  isLoop: true,
  choose: (random) => ({
    limit: random.int(1, 4),
    body: anyBody(random, (step, options) => isPlain(step, options) && !step.isLoop),
  }),
  build: (a, b, { body, limit }) => rw.iterate((table) => built(body, table, b), a, { limit }),
  buildPlainly: (a, b, { body, limit }) => repeated(limit, a, (table) => built(body, table, b)),
  size: (a, b, { body, limit }) => repeated(limit, a, (size) => through(body, size, b, sizeAfter)),
};

export const loopOfTwo = {
  arity: 2,
  isLoop: true,
  choose: loop.choose,
  build: (a, b, { body, limit }) => rw.iterate(({ a, b }) => ({ a: built(body, b, a), b: a }), { a, b }, { limit }).a,
  buildPlainly: (a, b, { body, limit }) => repeated(limit, [a, b], ([a, b]) => [built(body, b, a), a])[0],
  size: (a, b, options) => loop.size(Math.max(a, b), Math.max(a, b) * options.limit, options),
};

/** Each row is a road from t to v, of length k squared. It runs until nothing changes. */
export const shortestPaths = {
  arity: 2,
  isLoop: true,
  build(a, b) {
    const { min } = rw.reducers;
    const start = a.groupBy("k").reduce((r) => ({ node: r.k, cost: min(r.t) }));
    const roads = b
      .filter((r) => r.v.isNotNull())
      .select((r) => ({ from: r.t.mod(8), to: r.v.mod(8), length: r.k.mul(r.k) }));
    const step = (known) =>
      known
        .join(roads, (k, road) => k.node.eq(road.from))
        .select((k, road) => ({ node: road.to, cost: k.cost.add(road.length) }))
        .concatReindex(start)
        .groupBy("node")
        .reduce((r) => ({ node: r.node, cost: min(r.cost) }));
    return rw.iterate(step, start).select((r) => typed({ k: r.node, t: r.cost, v: null, x: 0, s: "p" }));
  },
  rows(a, b) {
    const costs = new Map(groups(a, (r) => r.k).map((rows) => [rows[0].k, Math.min(...rows.map((r) => r.t))]));
    const roads = b.filter((r) => r.v !== null).map((r) => [r.t & 7, r.v & 7, r.k * r.k]);
    for (const [from, to, length] of Array(8).fill(roads).flat()) {
      if (costs.has(from)) costs.set(to, Math.min(costs.get(to) ?? Infinity, costs.get(from) + length));
    }
    return [...costs].map(([k, t]) => ({ k, t, v: null, x: 0, s: "p" }));
  },
};

/** Hands each value down the sorted rows, as the chunk splitter does. */
export const fillForward = {
  isLoop: true,
  choose: (random) => ({ sortInside: random.oneIn(2) }),
  build(a, { sortInside }) {
    const filled = (t, linked) =>
      linked.withColumns((r) => ({ v: rw.coalesce(r.v, t.ix(r.prev, { optional: true }).v) }));
    if (sortInside) return rw.iterate((t) => filled(t, t.zip(t.sort("t"))).without("prev", "next"), a);
    return rw.iterate((t) => filled(t, t), a.zip(a.sort("t"))).without("prev", "next");
  },
  rows(a) {
    let last = null;
    return ordered(a, (r) => r.t).map((r) => ({ ...r, v: (last = r.v ?? last) }));
  },
};

/** The twin follows one step only, because a twin's rows have no ids to give to the next. */
export const markedForgetting = {
  arity: 2,
  weight: 3,
  choose: (random) => ({
    threshold: random.int(0, 12),
    body: anyBody(random, isPlain),
    ensureConsistency: random.oneIn(3),
  }),
  build: (a, b, { threshold, body, ensureConsistency }) =>
    built(body, a.forget("t", threshold, { markForgettingRecords: true }), b).filterOutResultsOfForgetting({
      ensureConsistency,
    }),
  hasTwin: ({ body, ensureConsistency }) => body.length === 1 && !ensureConsistency && twinOf(body[0]) !== undefined,
  stream(a, b, { threshold, body }) {
    const recent = gates.forget(
      a,
      (r) => r.t,
      (r) => r.t + threshold,
      true,
    );
    return gates.withoutForgetting(through(body, recent, b, (step, inputs) => twinOf(step)(inputs)));
  },
  size: (a, b, { body }) => through(body, a, b, sizeAfter),
  history: () => true,
  repeatsIds: ({ ensureConsistency }) => !ensureConsistency,
};
