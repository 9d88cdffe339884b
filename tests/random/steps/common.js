// What the steps share. Every table has these columns, so that any step can follow any other.
import * as rw from "rillway";

export const SCHEMA = { k: "int", t: "int", v: "int?", x: "float", s: "string" };

/** Gives the columns their types. */
export const typed = ({ k, t, v, x, s }) => ({
  k,
  t,
  v: rw.coalesce(v, rw.lit(null, "int?")).cast("int?"),
  x: rw.coalesce(x, rw.lit(0, "float")),
  s,
});

export const mod = (a, b) => ((a % b) + b) % b;

/** Floats stay multiples of 1/16, so that a twin's plain sum is exact too. */
export const coarse = (x) => x.mul(16).add(0.37).floorDiv(1).div(16);
export const coarseTwin = (x) => Math.floor(x * 16 + 0.37) / 16;

/** A row made of the two sides of a join, either of which may be padding. */
export const pair = (l, r) =>
  typed({
    k: rw.coalesce(r.k, l.k, 0),
    t: rw.coalesce(l.t, r.t, 0),
    v: r.t,
    x: rw.coalesce(l.x, 8).sub(rw.coalesce(r.x, 4)),
    s: rw.coalesce(l.s, "-").add(rw.coalesce(r.s, "-")).str.slice(0, 5),
  });

export const pairTwin = (l, r) => ({
  k: r?.k ?? l?.k ?? 0,
  t: l?.t ?? r?.t ?? 0,
  v: r?.t ?? null,
  x: (l?.x ?? 8) - (r?.x ?? 4),
  s: ((l?.s ?? "-") + (r?.s ?? "-")).slice(0, 5),
});

export function joinTwin(left, right, how, matches) {
  const pairs = left.flatMap((l) => right.filter((r) => matches(l, r)).map((r) => [l, r]));
  const lonely = (rows, side) => rows.filter((row) => !pairs.some((found) => found[side] === row));
  if (how === "left" || how === "outer") pairs.push(...lonely(left, 0).map((l) => [l, null]));
  if (how === "right" || how === "outer") pairs.push(...lonely(right, 1).map((r) => [null, r]));
  return pairs;
}

export const anyHow = (random) => random.pick("inner", "inner", "left", "right", "outer");

/** Minutes from 1970 to the Monday that windows are aligned to. */
const MONDAY = 1578240;

/** The types that a time can have. The twins see only the ints that stand behind them. */
export const CLOCKS = {
  int: { time: (t) => t, span: (n) => n, point: (n) => n, back: (time) => time },
  float: {
    time: (t) => t.div(4),
    span: (n) => n / 4,
    point: (n) => n / 4,
    back: (time) => time.mul(4).cast("int"),
  },
  datetime: {
    time: (t) => t.add(MONDAY).dt.fromTimestamp("m"),
    span: (n) => `${n}m`,
    point: (n) => new Date((MONDAY + n) * 60000).toISOString().slice(0, 19),
    back: (time) => time.dt.timestamp().floorDiv(60e9).sub(MONDAY),
  },
};

export const anyClock = (random) => random.pick("int", "int", "float", "datetime");

/** A behavior's options, as ints. */
export function anyBehavior(random) {
  const [delay, cutoff] = [0, 1].map(() => (random.oneIn(3) ? undefined : random.int(0, 12)));
  return { delay, cutoff, keepResults: cutoff === undefined || !random.oneIn(3) };
}

export function behaviorOf(options, clock) {
  const span = (n) => (n === undefined ? undefined : CLOCKS[clock].span(n));
  if (options?.shift !== undefined) return rw.exactlyOnceBehavior({ shift: span(options.shift) });
  return options && rw.commonBehavior({ ...options, delay: span(options.delay), cutoff: span(options.cutoff) });
}
